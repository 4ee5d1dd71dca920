// Rows in memory, a few thousand at a time and column by column, whichever kind of file they came from.
#pragma once

#include <bit>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace ranksweep::tables {

// A finite number; or a word, held as a NaN whose payload is its number in `Words`; or missing, as any other NaN.
using Cell = double;

inline constexpr std::uint64_t kWordTag = 0x7FFC'0000;
inline bool is_word(Cell cell) { return std::bit_cast<std::uint64_t>(cell) >> 32U == kWordTag; }
inline Cell word_cell(std::uint32_t number) { return std::bit_cast<Cell>(kWordTag << 32U | number); }
inline std::uint32_t word_number(Cell cell) { return static_cast<std::uint32_t>(std::bit_cast<std::uint64_t>(cell)); }

// The distinct texts of one file.
class Words {
 public:
  Cell cell(std::string_view text);
  std::optional<Cell> find(std::string_view text) const;
  const std::string& text(Cell cell) const { return texts_[word_number(cell)]; }
  // Any cell as a person would write it.
  std::string spelling(Cell cell) const;

 private:
  std::deque<std::string> texts_;
  std::unordered_map<std::string_view, std::uint32_t> numbers_;
};

enum class CellKind { number, flag, text };  // a flag is 0 or 1

struct Field {
  std::string name;
  CellKind kind = CellKind::number;
  std::string unit;
  std::vector<std::string> choices;  // every text that it can hold, where the file lists them
};

// Finds a column as `same_column` does.
std::optional<std::size_t> find_field(const std::vector<Field>& fields, std::string_view name);
// "there is no column 'x'; did you mean 'y'?"
std::string no_such_field(const std::vector<Field>& fields, std::string_view name);

struct Batch {
  std::size_t rows = 0;
  std::vector<std::vector<Cell>> columns;  // one for each field; only those that were asked for are filled
};

}  // namespace ranksweep::tables
