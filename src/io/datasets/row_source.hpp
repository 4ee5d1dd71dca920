// A source whose rows name their own columns, as JSON records and log lines do.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "io/datasets/source.hpp"

namespace ranksweep::datasets {

inline constexpr std::size_t kMostHeldCells = 100'000'000;

// It holds every row until the scan, unless a subclass streams them.
class RowSource : public Source {
 public:
  using Source::Source;

  void scan(const std::vector<Use>& uses, const Visit& visit) override;

  // The position of the column with this name, which is added if it is new.
  std::size_t field_named(std::string_view column);
  // `line` is 0 where it is not known.
  void start_row(std::size_t line);
  std::size_t rows() const { return batch_.rows; }
  void set(std::size_t field, std::size_t row, double number);
  // The text may spell a number.
  void set(std::size_t field, std::size_t row, std::string_view text);
  // Sets each field's kind from the rows so far.
  void settle_kinds();

 protected:
  // Visits the rows that are held, and drops them.
  void hand_over(const std::vector<Use>& uses, const Visit& visit);
  void drop_rows();

 private:
  void store(std::size_t field, std::size_t row, tables::Cell cell);

  tables::Batch batch_;
  std::vector<std::size_t> lines_;
  std::map<std::string, std::size_t, std::less<>> positions_;
};

}  // namespace ranksweep::datasets
