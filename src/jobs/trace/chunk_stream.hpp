// Gathers the rows of one table that a block owns into whole chunks.
#pragma once

#include <algorithm>
#include <limits>
#include <stdexcept>

#include "io/store/trace_schema.hpp"
#include "jobs/trace/prepared_trace.hpp"

namespace ranksweep::trace {

// A rank's step, counted over the whole job: rank * steps + step. Every table's rows are in this order.
using RankStep = std::int64_t;
inline constexpr RankStep kNoRankStep = std::numeric_limits<RankStep>::max();

// A place in all of a trace's tables at once.
struct TracePlace {
  int rank = 0;
  double share = 0;  // of that rank's rows
};

template <typename Rows>
class ChunkStream {
 public:
  using Index = std::vector<std::int64_t> timeline::RankRows::*;

  ChunkStream(std::size_t schema, Index offsets, Index counts) : schema_(schema), offsets_(offsets), counts_(counts) {}

  // The block owns the chunks that start from the one place up to the other.
  void own(const PreparedTrace& trace, TracePlace from, TracePlace to) {
    trace_ = &trace;
    const auto next_chunk = [&](TracePlace place) {
      const auto row = offsets()[place.rank] + static_cast<std::int64_t>(place.share * counts()[place.rank]);
      return std::min(round_up(row, store::kDefaultChunkRows), table_rows());
    };
    next_ = flushed_ = next_chunk(from);
    end_ = next_chunk(to);
    timeline::resize_rows(chunk_,
                          std::max<std::size_t>(chunk_.size(), std::min(store::kDefaultChunkRows, rows_left())));
  }

  std::int64_t rows_left() const { return end_ - next_; }

  // The one that holds the next row.
  RankStep wanted() const {
    if (rows_left() == 0) return kNoRankStep;
    const std::int64_t rank = std::ranges::upper_bound(offsets(), next_) - offsets().begin() - 1;
    return rank * steps() + (next_ - offsets()[rank]) / (counts()[rank] / steps());
  }

  void take(RankStep at, const Rows& rows, store::RowSink& sink) {
    if (wanted() != at) return;
    const std::int64_t size = static_cast<std::int64_t>(rows.size());
    if (size * steps() != counts()[at / steps()]) throw std::logic_error("a rank's events differ from their count");
    const std::int64_t first = offsets()[at / steps()] + at % steps() * size;
    while (next_ < std::min(end_, first + size)) {
      const std::int64_t chunk_end = std::min(end_, flushed_ + store::kDefaultChunkRows);
      const std::int64_t count = std::min(chunk_end, first + size) - next_;
      const auto copy = [&](auto /*name*/, auto /*unit*/, auto& to, const auto& from) {
        std::copy_n(from.data() + (next_ - first), count, to.data() + (next_ - flushed_));
      };
      Rows::columns(copy, chunk_, rows);
      next_ += count;
      if (next_ < chunk_end) continue;
      flush(sink);
    }
  }

  // A table without rows has no chunks, but must still be in the file.
  void write_if_empty(store::RowSink& sink) {
    if (table_rows() == 0) flush(sink);
  }

 private:
  const std::vector<std::int64_t>& offsets() const { return trace_->ranks().*offsets_; }
  const std::vector<std::int64_t>& counts() const { return trace_->ranks().*counts_; }
  std::int64_t steps() const { return trace_->variation().steps; }
  std::int64_t table_rows() const { return offsets().back() + counts().back(); }

  void flush(store::RowSink& sink) {
    sink.write(
        {store::trace_table_path<Rows>(trace_->number_in_file()), schema_, table_rows(), flushed_, next_ - flushed_},
        store::values_of(chunk_));
    flushed_ = next_;
  }

  std::size_t schema_;
  Index offsets_;
  Index counts_;
  const PreparedTrace* trace_ = nullptr;
  std::int64_t flushed_ = 0;
  std::int64_t next_ = 0;
  std::int64_t end_ = 0;
  Rows chunk_;
};

}  // namespace ranksweep::trace
