// The --where expression: fits and tp <= 8 and (dtype in (bf16, fp8) or not mfu < 40%).
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "io/tables/cells.hpp"

namespace ranksweep::tables {

inline constexpr std::size_t kLongestWhere = 10'000;
inline constexpr int kDeepestWhere = 64;

struct WhereNode {
  enum class Kind { any, all, negation, truth, missing, equal, unequal, less, at_most, greater, at_least };
  Kind kind = Kind::all;
  std::vector<WhereNode> children;
  std::size_t field = 0;
  // What the field is compared with: another field, or else a value that may be both a number and a text.
  std::optional<std::size_t> other_field;
  std::optional<double> number;
  std::string text;  // in lower case
};

// Throws InputError for bad syntax, an unknown column, or a value that its column cannot hold.
WhereNode parse_where(std::string_view expression, const std::vector<Field>& fields);

// Texts compare without regard to letter case. A comparison with a missing cell is false.
class Where {
 public:
  // An empty expression keeps every row.
  Where(std::string_view expression, const std::vector<Field>& fields) : root_(parse_where(expression, fields)) {}

  // The fields that `select` reads, by position, with repeats.
  std::vector<std::size_t> fields() const;
  // 1 for each row to keep.
  std::vector<std::uint8_t> select(const Batch& batch, const Words& words) const;

 private:
  WhereNode root_;
};

}  // namespace ranksweep::tables
