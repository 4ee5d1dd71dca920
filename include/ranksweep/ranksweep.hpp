// ranksweep's library: load a spec, and estimate its points. It needs C++17.
#pragma once

#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#pragma GCC visibility push(default)

namespace ranksweep {
inline namespace v1 {

// A bad spec, point number or column name. The message says where, what, and what would work.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// One point's row of results, with the columns of a sweep file, such as "tp", "fits" and "step_time_s".
class PointResult {
 public:
  std::vector<std::string> columns() const;
  // A flag is 0 or 1, and an unknown figure is NaN. Throws Error for a column of names.
  double number(const std::string& column) const;
  // Any column: "llama-3-70b", "network", "true", "8". An unknown figure is empty.
  std::string text(const std::string& column) const;

 private:
  friend class Study;
  struct Row;
  explicit PointResult(std::shared_ptr<const Row> row);
  std::shared_ptr<const Row> row_;
};

// A spec's legal points, numbered from 0 as in a sweep file. Copies are cheap, and threads may share one.
class Study {
 public:
  // Each setting is KEY=VALUE, as given to --set. Both throw Error, also when no point is legal, and print their
  // warnings on standard error.
  static Study load(const std::string& path, const std::vector<std::string>& settings = {});
  static Study parse(const std::string& yaml, const std::vector<std::string>& settings = {});

  std::int64_t size() const;
  PointResult estimate(std::int64_t point = 0) const;

 private:
  struct Points;
  explicit Study(std::shared_ptr<const Points> points);
  std::shared_ptr<const Points> points_;
};

}  // namespace v1
}  // namespace ranksweep

#pragma GCC visibility pop
