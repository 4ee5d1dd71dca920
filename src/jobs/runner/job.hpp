// Work that is cut into numbered blocks. A block's rows depend only on its number, so blocks can go to any rank and
// thread, in any attempt, and still give the same file. runner.hpp runs a job.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "io/format/table.hpp"
#include "io/store/rows.hpp"
#include "io/store/schema.hpp"

namespace ranksweep::runner {

// A run of blocks that make one file. Their pieces count rows and traces within it.
struct Shard {
  std::int64_t end_block = 0;
  std::vector<std::pair<std::string, store::AttributeValue>> attributes;  // in place of the layout's of those names
};

// A run of blocks of one shard whose notes are entries (contest.hpp), of which the merge keeps the best.
struct Contest {
  std::int64_t first_block = 0;
  std::int64_t end_block = 0;
  std::int64_t winners = 0;
};

// Where the `index`th of `count` even shares of so many things starts.
constexpr std::int64_t share_start(std::int64_t things, std::int64_t index, std::int64_t count) {
  return things / count * index + things % count * index / count;
}

// A job's plan is saved in OUT.h5.parts, which is all that `status` and `merge` need. Ranks must agree on it, and a run
// resumes only if it is unchanged; a difference in layout.texts is shown to the user line by line.
struct JobPlan {
  store::FileLayout layout;
  std::int64_t blocks = 0;
  std::string item_name;          // what progress counts: "points", "events"
  std::int64_t items = 0;         // in all blocks together; 0 when not known, and progress then goes by blocks
  std::vector<Shard> shards;      // empty: the output is one file
  std::vector<Contest> contests;  // ascending

  std::int64_t first_block(std::size_t shard) const { return shard == 0 ? 0 : shards[shard - 1].end_block; }
};

// Takes one block's rows: any number of pieces of any tables. The merge joins pieces in block order, so one block may
// hold many small tables, and one table may span many blocks. A block is kept in memory, compressed, until it ends:
// aim at 5 to 200 ms of work and at most about 30 MB.
class BlockOutput : public store::RowSink {
 public:
  // Adds to the items that this block has done.
  virtual void count(std::int64_t items) = 0;
  // Adds to a few bytes that the merge hands to the job's Reducer.
  virtual void note(std::string_view bytes) = 0;
};

// One thread's state, such as buffers or the first pass of the trace that it worked on last. It gets rising block
// numbers, mostly close together.
class Worker {
 public:
  virtual ~Worker() = default;
  // An exception ends the run on every rank, with its message. Long work should call throw_if_stop_requested
  // (signals.hpp) now and then, which drops the block.
  virtual void compute(std::int64_t block, BlockOutput& output) = 0;
};

// Sees each block's note during the merge, in block order, and so gathers the closing summary without a pass over
// the file.
class Reducer {
 public:
  virtual ~Reducer() = default;
  virtual void add(std::string_view note) = 0;
};

// Every rank makes its own, so making one should be quick.
class Job {
 public:
  virtual ~Job() = default;

  virtual const JobPlan& plan() const = 0;
  // Called by each thread, possibly at the same time. The job outlives its workers.
  virtual std::unique_ptr<Worker> make_worker() const = 0;
  // Returns a fresh reducer for each try at a merge, which the job owns; null when the blocks leave no notes.
  virtual Reducer* start_reducer() { return nullptr; }

  // The output's likely size. A run is refused when the disk clearly cannot hold it.
  virtual double estimate_bytes() const = 0;
  // What --dry-run prints on standard output.
  virtual std::string describe(format::Format format) const = 0;
  // What is printed on standard output once the file at `path` is whole.
  virtual std::string summarise(const std::string& path, format::Format format) const = 0;
};

}  // namespace ranksweep::runner
