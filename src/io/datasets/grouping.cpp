#include "io/datasets/grouping.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "io/text/errors.hpp"
#include "io/text/text.hpp"

namespace ranksweep::datasets {

std::size_t Grouping::look_up(const tables::Batch& batch, std::size_t row) {
  std::size_t group = 0;
  for (std::size_t level = 0; level < fields_.size(); ++level) {
    const tables::Cell cell = batch.columns[fields_[level]][row];
    const Step step{group, cell == 0 ? 0 : std::bit_cast<std::uint64_t>(cell)};
    group = levels_[level].try_emplace(step, levels_[level].size()).first->second;
  }
  if (group < keys_.size()) return group;
  if (group == kMostGroups) {
    throw text::InputError(fmt::format("--group-by makes more than the limit of {} groups; choose a coarser column",
                                       text::with_commas(kMostGroups)));
  }
  std::vector<tables::Cell>& key = keys_.emplace_back();
  for (const std::size_t field : fields_) key.push_back(batch.columns[field][row]);
  return group;
}

std::vector<std::size_t> Grouping::in_order() const {
  const auto place = [](tables::Cell cell) {
    if (tables::is_word(cell)) return std::pair(1, static_cast<double>(tables::word_number(cell)));
    return std::isnan(cell) ? std::pair(2, 0.0) : std::pair(0, cell);
  };
  std::vector<std::size_t> order(keys_.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, [&](std::size_t left, std::size_t right) {
    return std::ranges::lexicographical_compare(keys_[left], keys_[right], {}, place, place);
  });
  return order;
}

std::vector<std::string> comma_separated(const std::vector<std::string>& entries) {
  std::vector<std::string> names;
  for (const std::string& entry : entries) {
    for (const std::string& name : text::split(entry, ',')) {
      if (!text::trimmed(name).empty()) names.emplace_back(text::trimmed(name));
    }
  }
  return names;
}

}  // namespace ranksweep::datasets
