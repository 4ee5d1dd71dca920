// A sweep's legal points, numbered from 0. A point depends on its number alone.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "core/search/sweep.hpp"

namespace ranksweep::search {

// What became of every combination of the axes. One that breaks several rules counts under the first.
struct Census {
  struct Broken {
    const Rule* rule = nullptr;
    std::int64_t points = 0;
  };

  std::vector<Broken> illegal;  // a Space has the rule that removed most first
  std::int64_t duplicates = 0;  // combinations that mean a layout which is already counted

  void add(const Rule* rule, std::int64_t points);
  void put_most_first();
  std::int64_t illegal_points() const;
};

// Threads may share one.
class Space {
 public:
  explicit Space(Sweep sweep);
  // From a count that was made elsewhere.
  Space(Sweep sweep, std::vector<std::int64_t> first_points, Census census);

  const Sweep& sweep() const { return sweep_; }
  std::int64_t size() const { return first_points_.back(); }
  const Census& census() const { return census_; }

  // A setting's points are first_point(setting) up to first_point(setting + 1).
  std::int64_t first_point(std::int64_t setting) const { return first_points_[setting]; }
  std::int64_t setting_of(std::int64_t number) const;
  parallel::Point point(std::int64_t number) const;
  // Quickest when the numbers of one setting stand together.
  std::vector<ChosenPoint> choose(const std::vector<std::int64_t>& numbers) const;

  // For a space without points: the rules that removed them, most first, each with an example.
  std::string why_empty() const;

 private:
  Sweep sweep_;
  Census census_;
  std::vector<std::int64_t> first_points_;
};

}  // namespace ranksweep::search
