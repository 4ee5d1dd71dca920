#include "core/parallel/stage_layout.hpp"

#include <algorithm>

#include "core/base/pattern.hpp"

namespace ranksweep::parallel {
namespace {

std::string letter_run(char letter, int count) {
  return count < 3 ? std::string(count, letter) : letter + ("*" + std::to_string(count));
}

std::string_view read_stage_layout(std::string_view text, KeyValue& value) {
  value = KeyType<StageLayout>::value_of({});
  if (text.empty() || text == "none") return "";
  std::string spelt(text);
  // A shell's escapes, which scripts carry into YAML, and the letters in their other case.
  std::erase(spelt, '\\');
  for (const std::string_view pair : {"eE", "Tt", "Mm", "lL"}) std::ranges::replace(spelt, pair[0], pair[1]);
  const std::string letters = expanded_pattern(spelt, "EtmL|").value_or("");
  if (letters.empty()) return "is not understood; write it with E, t, m, L and bars, as in 'Et*4|(t*4|)*14tmL'";
  if (letters.rfind('E') != 0 || letters.find('L') != letters.size() - 1)
    return "must start with its one E and end with its one L";
  if (letters.find("||") != std::string::npos) return "has a part with nothing in it";
  StageLayout layout{.chunk_layers = {0}};
  for (const char letter : letters) {
    const int chunk = static_cast<int>(layout.chunk_layers.size()) - 1;
    if (letter == '|') layout.chunk_layers.push_back(0);
    if (letter == 't') ++layout.chunk_layers.back();
    if (layout.mtp_layers > 0 && (letter == 't' || (letter == 'm' && chunk != layout.mtp_chunk)))
      return "must have its m's in one part, after the last t";
    if (letter != 'm') continue;
    ++layout.mtp_layers;
    layout.mtp_chunk = chunk;
  }
  value = KeyType<StageLayout>::value_of(layout);
  return "";
}

std::string write_stage_layout(const KeyValue& value) { return KeyType<StageLayout>::member_of(value).text(); }

}  // namespace

constinit const TextForm kStageLayoutForm{
    .read = read_stage_layout, .write = write_stage_layout, .example = "Et*4|(t*4|)*14tmL"};

std::string StageLayout::text() const {
  std::vector<std::string> parts;
  parts.reserve(chunk_layers.size());
  for (int chunk = 0; chunk < std::ssize(chunk_layers); ++chunk) {
    parts.push_back((chunk == 0 ? "E" : "") + letter_run('t', chunk_layers[chunk]) +
                    letter_run('m', chunk == mtp_chunk ? mtp_layers : 0) +
                    (chunk + 1 == std::ssize(chunk_layers) ? "L" : "|"));
  }
  std::string text;
  for (auto part = parts.begin(); part != parts.end();) {
    const auto end = std::find_if(part, parts.end(), [&](const std::string& other) { return other != *part; });
    text += end - part > 1 ? "(" + *part + ")*" + std::to_string(end - part) : *part;
    part = end;
  }
  return text;
}

}  // namespace ranksweep::parallel
