#include "analysis/web/cell_winners.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace ranksweep::web {
namespace {

constexpr std::size_t kMostAxisValues = 256;
constexpr double kNoMerit = -std::numeric_limits<double>::infinity();

// Numbers an axis's values in the order in which they appear.
struct CodedAxis {
  store::ColumnReader reader;
  std::vector<double> values;
  std::vector<std::uint8_t> codes;   // of the rows last read
  bool is_constant = true;           // in those rows
  std::vector<std::size_t> leaders;  // of those rows, the one of most merit for each value
  bool overflowed = false;

  void read(std::int64_t first, std::vector<double>& buffer) {
    reader.read(first, buffer);
    codes.resize(buffer.size());
    is_constant = true;
    std::size_t code = 0;
    for (std::size_t row = 0; row < buffer.size(); ++row) {
      const double value = std::isnan(buffer[row]) ? kNoMerit : buffer[row];
      if (code == values.size() || values[code] != value) {
        code = std::ranges::find(values, value) - values.begin();
        if (code == values.size()) values.push_back(value);
        overflowed = code == kMostAxisValues;
        if (overflowed) return;
        is_constant = is_constant && row == 0;
      }
      codes[row] = static_cast<std::uint8_t>(code);
    }
  }

  void find_leaders(const std::vector<double>& merits, std::size_t best) {
    if (is_constant) return leaders.assign(1, best);
    leaders.assign(values.size(), codes.size());
    for (std::size_t row = 0; row < codes.size(); ++row) {
      std::size_t& leader = leaders[codes[row]];
      if (leader == codes.size() || merits[row] > merits[leader]) leader = row;
    }
    std::erase(leaders, codes.size());
  }
};

struct CellWinner {
  double merit = kNoMerit;
  std::int64_t row = -1;
};

// A row of cells for each value of the first axis, made when that value is first seen.
using WinnerGrid = std::vector<std::vector<CellWinner>>;

void contest(const CodedAxis& one, const CodedAxis& other, const std::vector<double>& merits, std::int64_t first,
             WinnerGrid& grid) {
  grid.resize(one.values.size());
  const auto enter = [&](std::size_t row) {
    std::vector<CellWinner>& cells = grid[one.codes[row]];
    if (cells.size() <= other.codes[row]) cells.resize(other.values.size());
    CellWinner& winner = cells[other.codes[row]];
    if (merits[row] > winner.merit) winner = {merits[row], first + static_cast<std::int64_t>(row)};
  };
  if (one.is_constant || other.is_constant) {
    std::ranges::for_each((one.is_constant ? other : one).leaders, enter);
  } else {
    for (std::size_t row = 0; row < merits.size(); ++row) enter(row);
  }
}

}  // namespace

CellWinners cell_winners(const store::StoredTable& results, const std::vector<std::string>& axes,
                         const std::vector<bool>& wanted) {
  // Short pieces stay in the cache, and most of a setting's axes are constant in them.
  constexpr std::int64_t kPieceRows = 1024;
  std::vector<CodedAxis> coded;
  coded.reserve(axes.size());
  for (const std::string& name : axes) coded.push_back({results.column(name)});
  store::ColumnReader fits = results.column("fits"), rate = results.column("tokens_per_s");
  store::ColumnReader memory = results.column("memory_utilization");
  std::vector<WinnerGrid> grids(axes.size() * axes.size());
  std::vector<double> merits, flags, buffer;

  for (std::int64_t first = 0; first < results.rows(); first += kPieceRows) {
    for (auto* each : {&merits, &flags, &buffer}) each->resize(std::min(kPieceRows, results.rows() - first));
    fits.read(first, flags);
    rate.read(first, merits);
    memory.read(first, buffer);
    for (std::size_t row = 0; row < merits.size(); ++row) {
      merits[row] = wanted[first + row] ? point_merit(flags[row] != 0, merits[row], buffer[row]) : kNoMerit;
    }
    const std::size_t best = std::ranges::max_element(merits) - merits.begin();
    for (std::size_t one = 0; one < coded.size(); ++one) {
      if (!coded[one].overflowed) coded[one].read(first, buffer);
      if (!coded[one].overflowed) coded[one].find_leaders(merits, best);
      for (std::size_t other = 0; other < one && !coded[one].overflowed; ++other) {
        if (coded[other].overflowed) continue;
        contest(coded[one], coded[other], merits, first, grids[one * coded.size() + other]);
      }
    }
  }

  std::vector<std::int64_t> rows;
  for (std::size_t pair = 0; pair < grids.size(); ++pair) {
    if (coded[pair / coded.size()].overflowed || coded[pair % coded.size()].overflowed) continue;
    for (const std::vector<CellWinner>& cells : grids[pair]) {
      for (const CellWinner& winner : cells) {
        if (winner.row >= 0) rows.push_back(winner.row);
      }
    }
  }
  std::ranges::sort(rows);
  rows.erase(std::unique(rows.begin(), rows.end()), rows.end());
  CellWinners winners{.rows = std::move(rows)};
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    if (!coded[axis].overflowed) winners.axes.push_back(axes[axis]);
  }
  return winners;
}

}  // namespace ranksweep::web
