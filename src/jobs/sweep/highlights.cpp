#include "jobs/sweep/highlights.hpp"

#include <algorithm>

#include "io/store/bytes.hpp"

namespace ranksweep::sweep {
namespace {

std::size_t index_of_column(const store::TableSchema& schema, std::string_view name) {
  for (std::size_t index = 0; index < schema.columns.size(); ++index) {
    if (schema.columns[index].name == name) return index;
  }
  throw std::logic_error("the results lack " + std::string(name));
}

template <typename Stored>
class ColumnView {
 public:
  explicit ColumnView(const ColumnValues& values)
      : data_(static_cast<const std::byte*>(values.data)), stride_(values.constant ? 0 : sizeof(Stored)) {}

  Stored operator[](std::size_t row) const {
    Stored value;
    std::memcpy(&value, data_ + row * stride_, sizeof value);
    return value;
  }

 private:
  const std::byte* data_;
  std::size_t stride_;
};

bool ranks_before(const search::RankedPoint& one, const search::RankedPoint& other) {
  return one.tokens_per_s > other.tokens_per_s || (one.tokens_per_s == other.tokens_per_s && one.number < other.number);
}

}  // namespace

void Highlights::offer(const search::RankedPoint& point) {
  if (!ranks_before(point, leaders.back())) return;
  leaders.back() = point;
  std::sort(leaders.begin(), leaders.end(), ranks_before);
}

void Highlights::offer_miss(std::int64_t number, double memory_share) {
  if (memory_share >= nearest_miss_share) return;
  nearest_miss = number;
  nearest_miss_share = memory_share;
}

void Highlights::add(const Highlights& other) {
  for (std::size_t index = 0; index < by_bottleneck.size(); ++index) by_bottleneck[index] += other.by_bottleneck[index];
  for (const search::RankedPoint& leader : other.leaders) offer(leader);
  offer_miss(other.nearest_miss, other.nearest_miss_share);
  settings_without_fit += other.settings_without_fit;
}

HighlightScanner::HighlightScanner(const store::TableSchema& results)
    : point_(index_of_column(results, "point")),
      bottleneck_(index_of_column(results, "bottleneck")),
      tokens_per_s_(index_of_column(results, "tokens_per_s")),
      memory_share_(index_of_column(results, "memory_utilization")) {}

Highlights HighlightScanner::scan(std::span<const ColumnValues> columns, std::size_t rows) const {
  const ColumnView<std::int64_t> point(columns[point_]);
  const ColumnView<training::Bottleneck> bottleneck(columns[bottleneck_]);
  const ColumnView<double> tokens_per_s(columns[tokens_per_s_]);
  const ColumnView<double> memory_share(columns[memory_share_]);
  Highlights found;
  for (std::size_t row = 0; row < rows; ++row) {
    ++found.by_bottleneck[index_of(bottleneck[row])];
    // One rare branch: whether a point fits is too irregular to predict.
    const double speed = tokens_per_s[row] * static_cast<int>(bottleneck[row] != training::Bottleneck::memory);
    if (speed >= found.leaders.back().tokens_per_s && speed > 0) found.offer({point[row], speed});
  }
  if (found.leaders.front().tokens_per_s > 0) return found;
  for (std::size_t row = 0; row < rows; ++row) found.offer_miss(point[row], memory_share[row]);
  return found;
}

void HighlightReducer::add(std::string_view note) {
  for (store::Unpacker unread(note); !unread.done();) total.add(unread.next<Highlights>());
}

}  // namespace ranksweep::sweep
