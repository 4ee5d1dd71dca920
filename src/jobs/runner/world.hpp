// The ranks of a job. It keeps MPI out of every other file, and leaves MPI alone when there is no launcher.
// Only the main thread may use it.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

namespace ranksweep::runner {

struct WorkRequest {
  std::int64_t wanted = 0;       // blocks; 0 when the rank has ended, and then there is no reply
  std::int64_t blocks_done = 0;  // since the last request
  std::int64_t items_done = 0;
  std::int64_t halted = 0;  // a failure or a signal ended the rank, so the others should end too
};

struct BlockBatch {
  std::int64_t first = 0;
  std::int64_t count = 0;  // 0 when no more will come
  std::int64_t halted = 0;
};

class World {
 public:
  World();
  ~World();

  int rank() const { return rank_; }
  int size() const { return size_; }
  bool is_root() const { return rank_ == 0; }
  // False when the launcher does not say.
  bool is_on_one_node() const;

  // Every rank runs `step` and sleeps until all have. If any threw, the reason is printed once and every rank throws.
  void together(const std::function<void()>& step) const;
  std::int64_t value_of_root(std::int64_t value) const;

  // For the other ranks.
  BlockBatch ask_root(const WorkRequest& request) const;
  // For rank 0: answers one request if one is waiting.
  bool serve_one(const std::function<BlockBatch(const WorkRequest&)>& answer) const;

 private:
  struct Mpi;
  std::unique_ptr<Mpi> mpi_;
  int rank_ = 0;
  int size_ = 1;
};

// Slurm's CPUs for each task; else one under a launcher, whose ranks fill the cores; else this process's cores.
int default_thread_count();

}  // namespace ranksweep::runner
