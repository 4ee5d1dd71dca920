#include "io/tables/csv_record.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>

#include "io/tables/text_source.hpp"
#include "io/text/text.hpp"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace ranksweep::tables {
namespace {

inline std::string_view bare_cell(const char* first, const char* end) {
  const std::string_view cell(first, static_cast<std::size_t>(end - first));
  const auto blank = [](char letter) { return static_cast<unsigned char>(letter) <= ' '; };
  return !cell.empty() && (blank(cell.front()) || blank(cell.back())) ? text::trimmed(cell) : cell;
}

constexpr std::size_t kWindow = 64;
static_assert(kWindow <= kBlockPadding);

// A bit for each of the window's bytes that is a separator or a line end. Cells are too short for memchr to pay.
inline std::uint64_t cell_ends(const char* window, char separator) {
  std::uint64_t ends = 0;
#ifdef __SSE2__
#pragma GCC unroll 4
  for (std::size_t at = 0; at < kWindow; at += sizeof(__m128i)) {
    const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(window + at));
    const __m128i found = _mm_cmpeq_epi8(bytes, _mm_set1_epi8(separator)) | _mm_cmpeq_epi8(bytes, _mm_set1_epi8('\n'));
    ends |= static_cast<std::uint64_t>(_mm_movemask_epi8(found)) << at;
  }
#else
  for (std::size_t at = 0; at < kWindow; ++at)
    ends |= std::uint64_t{window[at] == separator || window[at] == '\n'} << at;
#endif
  return ends;
}

inline const char* find_or_end(const char* first, const char* end, char letter) {
  const void* found = std::memchr(first, letter, static_cast<std::size_t>(end - first));
  return found != nullptr ? static_cast<const char*>(found) : end;
}

}  // namespace

void CsvRecord::take_unquoted(std::string_view& text, char separator) {
  const char* const last = text.data() + text.size();
  const char* first = text.data();
  const auto add_cell = [&](const char* end) {
    const std::string_view cell = bare_cell(first, end);
    if (cells.size() <= kMostColumns) cells.emplace_back(cell.data(), cell.size());
    first = end + 1;
  };
  cells.clear();
  lines = 1;
  for (const char* window = first; window < last; window += kWindow) {
    for (std::uint64_t ends = cell_ends(window, separator); ends != 0; ends &= ends - 1) {
      const char* const end = window + std::countr_zero(ends);
      if (end >= last) break;
      add_cell(end);
      if (*end != '\n') continue;
      ended = true;
      text = {first, last};
      return;
    }
  }
  add_cell(last);
  ended = false;
  text = {};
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
    if (end == last || cells.size() > kMostColumns) break;
    first = end + 1;
  }
  lines = 1 + static_cast<std::size_t>(std::ranges::count(text.substr(0, at), '\n'));
  ended = at < text.size();
  text.remove_prefix(at + (ended ? 1 : 0));
  return true;
}

}  // namespace ranksweep::tables
