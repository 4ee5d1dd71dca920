#include "io/tables/where.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>

#include "io/tables/cell_text.hpp"

namespace ranksweep::tables {
namespace {

using Mask = std::vector<std::uint8_t>;

void collect_fields(const WhereNode& node, std::vector<std::size_t>& fields) {
  for (const WhereNode& child : node.children) collect_fields(child, fields);
  if (node.kind >= WhereNode::Kind::truth) fields.push_back(node.field);
  if (node.other_field) fields.push_back(*node.other_field);
}

bool word_holds(const WhereNode& node, const std::string& word) {
  using enum WhereNode::Kind;
  if (node.kind == truth) return parse_flag(word).value_or(false);
  if (node.kind != equal && node.kind != unequal) return false;
  const auto lower = [](char letter) { return static_cast<char>(std::tolower(static_cast<unsigned char>(letter))); };
  bool same = std::ranges::equal(word, node.text, {}, lower);
  if (!same && node.number && word.size() <= 5) {
    const auto flag = parse_flag(word);
    same = flag && (*flag ? 1 : 0) == *node.number;
  }
  return same == (node.kind == equal);
}

bool number_holds(WhereNode::Kind kind, double left, double right) {
  using enum WhereNode::Kind;
  switch (kind) {
    case truth: return left != 0;
    case equal: return left == right;
    case unequal: return left != right;
    case less: return left < right;
    case at_most: return left <= right;
    case greater: return left > right;
    case at_least: return left >= right;
    default: return false;
  }
}

Mask compared(const WhereNode& node, const Batch& batch, const Words& words) {
  Mask mask(batch.rows);
  const std::vector<Cell>& cells = batch.columns[node.field];
  std::unordered_map<std::uint32_t, bool> judged;
  const double value = node.number.value_or(NAN);
  for (std::size_t row = 0; row < batch.rows; ++row) {
    const Cell cell = cells[row];
    bool holds = false;
    if (is_word(cell)) {
      const auto [entry, is_new] = judged.try_emplace(word_number(cell));
      if (is_new) entry->second = word_holds(node, words.text(cell));
      holds = entry->second;
    } else if (std::isnan(cell)) {
      holds = node.kind == WhereNode::Kind::missing;
    } else if (node.other_field) {
      const Cell other = batch.columns[*node.other_field][row];
      holds = !std::isnan(other) && number_holds(node.kind, cell, other);
    } else {
      holds = number_holds(node.kind, cell, value);
    }
    mask[row] = holds ? 1 : 0;
  }
  return mask;
}

Mask evaluated(const WhereNode& node, const Batch& batch, const Words& words) {
  if (node.kind >= WhereNode::Kind::truth) return compared(node, batch, words);
  const bool any = node.kind == WhereNode::Kind::any;
  Mask mask(batch.rows, any ? 0 : 1);
  for (const WhereNode& child : node.children) {
    const Mask part = evaluated(child, batch, words);
    for (std::size_t row = 0; row < batch.rows; ++row) mask[row] = any ? mask[row] | part[row] : mask[row] & part[row];
  }
  if (node.kind == WhereNode::Kind::negation) {
    for (std::uint8_t& kept : mask) kept ^= 1U;
  }
  return mask;
}

}  // namespace

std::vector<std::size_t> Where::fields() const {
  std::vector<std::size_t> fields;
  collect_fields(root_, fields);
  return fields;
}

Mask Where::select(const Batch& batch, const Words& words) const { return evaluated(root_, batch, words); }

}  // namespace ranksweep::tables
