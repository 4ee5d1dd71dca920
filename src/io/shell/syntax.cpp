#include "io/shell/syntax.hpp"

#include <fmt/core.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <memory>
#include <nlohmann/json.hpp>

#include "io/text/errors.hpp"
#include "io/text/text.hpp"

namespace ranksweep::shell {
namespace {

constexpr int kDeepestSyntax = 500;

// shfmt numbers its operators anew in each release, so they are read from the script.
std::string operator_at(std::string_view rest, bool is_test) {
  if (is_test && rest.starts_with('-')) return std::string(rest.substr(0, rest.find_first_of(" \t\n")));
  static const std::vector<std::string> longer = text::split(
      "<<< <<- <<= >>= &>> && || << >> <= >= == != =~ ** ++ -- += -= *= /= %= >& &> :- := :+ :? ## %% ^^ ,,", ' ');
  const auto found = std::ranges::find_if(longer, [&](const std::string& each) { return rest.starts_with(each); });
  return found != longer.end() ? *found : std::string(rest.substr(0, 1));
}

bool is_position(const nlohmann::json& value) { return value.is_object() && value.contains("Col"); }

std::size_t offset_of(const nlohmann::json& position) { return position.value("Offset", std::size_t{0}); }

Syntax syntax_of(const nlohmann::json& value, std::string_view script, const std::string& name, int depth) {
  if (depth > kDeepestSyntax) throw text::InputError(fmt::format("{}: the script nests too deeply", name));
  Syntax tree;
  if (!value.is_structured()) return tree;
  for (const auto& [key, member] : value.items()) {
    if (member.is_string()) {
      if (key == "Type" || key == "Value") (key == "Type" ? tree.type : tree.text) = member.get<std::string>();
    } else if (!is_position(member) && !member.is_number() && !member.is_null() && member != false) {
      tree.members.push_back(syntax_of(member, script, name, depth + 1));
      tree.members.back().key = key;
    }
  }
  if (value.contains("Pos")) tree.line = value["Pos"].value("Line", 0);
  const auto from = [&](std::size_t offset) { return script.substr(std::min(offset, script.size())); };
  if (value.contains("OpPos")) tree.text = operator_at(from(offset_of(value["OpPos"])), tree.type.ends_with("Test"));
  if (tree.type == "ParamExp" && tree.has("Exp")) {
    const std::size_t end = tree.has("Index") ? offset_of(value["Index"]["End"]) + 1 : offset_of(value["Param"]["End"]);
    tree.text = operator_at(from(end), false);
    if (tree.text.starts_with('-')) tree.text = "-";
  }
  return tree;
}

}  // namespace

bool Syntax::has(std::string_view name) const {
  return std::ranges::find(members, name, &Syntax::key) != members.end();
}

const Syntax& Syntax::operator[](std::string_view name) const {
  static const Syntax nothing;
  const auto found = std::ranges::find(members, name, &Syntax::key);
  return found == members.end() ? nothing : *found;
}

Syntax parse_script(const std::string& text, const std::string& name) {
  constexpr int kNotFound = 127;
  const std::unique_ptr<std::FILE, void (*)(std::FILE*)> input(std::tmpfile(),
                                                               [](std::FILE* open) { std::fclose(open); });
  std::FILE* pipe = nullptr;
  if (input && std::fwrite(text.data(), 1, text.size(), input.get()) == text.size() &&
      std::fseek(input.get(), 0, SEEK_SET) == 0)
    pipe = popen(fmt::format("shfmt -ln bash --to-json </dev/fd/{} 2>&1", fileno(input.get())).c_str(), "r");
  if (pipe == nullptr) throw text::RunError(fmt::format("{}: cannot hand the script to shfmt", name));
  std::string output;
  std::array<char, 65536> piece{};
  while (const std::size_t size = std::fread(piece.data(), 1, piece.size(), pipe)) output.append(piece.data(), size);
  const int status = pclose(pipe);
  if (WIFEXITED(status) && WEXITSTATUS(status) == kNotFound) {
    throw text::InputError(fmt::format(
        "{}: reading a shell script needs the program shfmt; install it, or give the bare list of arguments", name));
  }
  const nlohmann::json tree = nlohmann::json::parse(output, nullptr, false);
  if (status == 0 && tree.is_object()) return syntax_of(tree, text, name, 0);
  const std::string_view fault = text::trimmed(output);
  throw text::InputError(
      fmt::format("{}:{}", name, fault.substr(fault.starts_with('<') ? fault.find(':') + 1 : 0, 300)));
}

}  // namespace ranksweep::shell
