#include "io/shell/script.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "io/shell/shell.hpp"
#include "io/text/errors.hpp"
#include "io/text/text.hpp"
#include "io/text/text_file.hpp"

namespace ranksweep::shell {
namespace {

constexpr std::size_t kMostTrees = 300;

// Examples are published with "DATA=<Specify path>", and pasted with Markdown's fences.
std::string without_placeholders(std::string_view script) {
  std::string plain;
  for (std::string& line : text::split(script, '\n')) {
    if (line.starts_with("```")) line.clear();
    for (const std::string_view opening : {"=<", " <"}) {
      const std::size_t open = line.find(opening);
      const std::size_t close = open == std::string::npos ? open : line.find_first_of("<>($", open + 2);
      if (close == std::string::npos || line[close] != '>' || line[open + 2] == ' ' || line[close - 1] == ' ') continue;
      line.replace(open + 1, close - open, kAnonymous);
    }
    // shfmt would take Megatron's pattern [0]*3 in an array for an index.
    if (const std::size_t at = line.find("-freq [");
        at != std::string::npos && line.find_first_of("\"'") == std::string::npos) {
      line.insert(std::min(line.find_first_of(" \t)", at + 6), line.size()), "\"");
      line.insert(at + 6, "\"");
    }
    plain += line + '\n';
  }
  return plain;
}

}  // namespace

std::string first_unknown(std::string_view value) {
  const std::size_t start = value.find("${");
  const std::size_t end = value.find('}', start);
  return end == std::string_view::npos ? "" : std::string(value.substr(start, end - start + 1));
}

Script::Script(std::string text, std::string path, Texts pinned)
    : text_(std::move(text)), path_(std::move(path)), pinned_(std::move(pinned)) {}

const Syntax& Script::parsed(const std::string& text, const std::string& name) {
  if (const auto known = trees_.find(text); known != trees_.end()) return known->second;
  if (text.size() > kLongestValue || trees_.size() == kMostTrees) {
    throw text::InputError(fmt::format("{}: past the limit of {} pieces of script, of {} each", name, kMostTrees,
                                       text::human_bytes(kLongestValue)));
  }
  return trees_.emplace(text, parse_script(without_placeholders(text), name)).first->second;
}

Outcome Script::follow(std::optional<std::size_t> flipped) { return Shell(*this, flipped).run(); }

std::optional<std::string> Script::read(const Outcome& outcome, const std::string& path,
                                        const std::string& folder) const {
  namespace fs = std::filesystem;
  const auto written = outcome.files.find(fs::path(path).lexically_normal());
  if (written != outcome.files.end()) return written->second;
  const fs::path beside = fs::path(path_).parent_path();
  // Where only its folder is unknown, it is most likely the script's own.
  const std::string name = first_unknown(path).empty() ? path : fs::path(path).filename().string();
  for (const fs::path& base : {fs::path(folder), beside}) {
    std::error_code ignored;
    if (fs::is_regular_file(base / name, ignored)) return text::read_text_file(base / name, kLongestValue);
  }
  return std::nullopt;
}

}  // namespace ranksweep::shell
