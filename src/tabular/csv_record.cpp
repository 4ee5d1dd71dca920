#include "tabular/csv_record.hpp"

#include <algorithm>
#include <cstring>

#include "support/text.hpp"

namespace ranksweep {
namespace {

inline std::string_view bare_cell(const char* first, const char* end) {
  const std::string_view cell(first, static_cast<std::size_t>(end - first));
  const auto blank = [](char letter) { return static_cast<unsigned char>(letter) <= ' '; };
  return !cell.empty() && (blank(cell.front()) || blank(cell.back())) ? trimmed(cell) : cell;
}

inline const char* find_or_end(const char* first, const char* end, char letter) {
  const void* found = std::memchr(first, letter, static_cast<std::size_t>(end - first));
  return found != nullptr ? static_cast<const char*>(found) : end;
}

}  // namespace

void CsvRecord::take_unquoted(std::string_view& text, char separator) {
  const char* const line_end = find_or_end(text.data(), text.data() + text.size(), '\n');
  cells.clear();
  for (const char* first = text.data();;) {
    const char* const end = find_or_end(first, line_end, separator);
    const std::string_view cell = bare_cell(first, end);
    cells.emplace_back(cell.data(), cell.size());
    if (end == line_end) break;
    first = end + 1;
  }
  lines = 1;
  ended = line_end != text.data() + text.size();
  text.remove_prefix(static_cast<std::size_t>(line_end - text.data()) + (ended ? 1 : 0));
}

bool CsvRecord::take(std::string_view& text, char separator) {
  // Cells are copied with a NUL between them, and viewed once `unquoted` has stopped moving.
  unquoted.clear();
  std::size_t at = 0;
  bool at_start = true;
  for (; at < text.size() && text[at] != '\n'; ++at) {
    const char letter = text[at];
    if (letter == separator) {
      unquoted += '\0';
      at_start = true;
    } else if (letter == '"' && at_start) {
      for (++at;; ++at) {
        if (at == text.size()) return false;
        if (text[at] == '"' && text.substr(at, 2) != "\"\"") break;
        if (text[at] != '\0') unquoted += text[at];
        if (text[at] == '"') ++at;
      }
      at_start = false;
    } else if (letter != '\0') {
      unquoted += letter;
      at_start = at_start && letter == ' ';
    }
  }
  cells.clear();
  const char* const last = unquoted.data() + unquoted.size();
  for (const char* first = unquoted.data();;) {
    const char* const end = find_or_end(first, last, '\0');
    cells.push_back(bare_cell(first, end));
    if (end == last) break;
    first = end + 1;
  }
  lines = 1 + static_cast<std::size_t>(std::ranges::count(text.substr(0, at), '\n'));
  ended = at < text.size();
  text.remove_prefix(at + (ended ? 1 : 0));
  return true;
}

}  // namespace ranksweep
