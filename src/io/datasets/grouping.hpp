// Numbers the distinct combinations of some columns' cells, in the order in which they appear.
#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "io/tables/cells.hpp"

namespace ranksweep::datasets {

inline constexpr std::size_t kMostGroups = 250'000;

class Grouping {
 public:
  explicit Grouping(std::vector<std::size_t> fields) : fields_(std::move(fields)), levels_(fields_.size()) {}

  const std::vector<std::size_t>& fields() const { return fields_; }
  // The cells of a group, one for each field.
  const std::vector<tables::Cell>& key(std::size_t group) const { return keys_[group]; }

  // Throws InputError past kMostGroups.
  std::size_t group_of(const tables::Batch& batch, std::size_t row) {
    bool same = !keys_.empty();
    for (std::size_t level = 0; same && level < fields_.size(); ++level) {
      same = std::bit_cast<std::uint64_t>(batch.columns[fields_[level]][row]) ==
             std::bit_cast<std::uint64_t>(keys_[last_][level]);
    }
    return same ? last_ : last_ = look_up(batch, row);
  }

  // The groups with numbers ascending, then words as they first appeared, then missing cells.
  std::vector<std::size_t> in_order() const;

 private:
  using Step = std::pair<std::size_t, std::uint64_t>;  // the number at the level before, and a cell's bits
  struct StepHash {
    std::size_t operator()(const Step& step) const noexcept { return step.second + step.first * 0x9E3779B97F4A7C15U; }
  };
  std::size_t look_up(const tables::Batch& batch, std::size_t row);

  std::vector<std::size_t> fields_;
  std::vector<std::unordered_map<Step, std::size_t, StepHash>> levels_;
  std::vector<std::vector<tables::Cell>> keys_;
  std::size_t last_ = 0;
};

// Each entry may hold several names with commas.
std::vector<std::string> comma_separated(const std::vector<std::string>& entries);

}  // namespace ranksweep::datasets
