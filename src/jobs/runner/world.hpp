// The ranks of a job. It keeps MPI out of every other file, and leaves MPI alone when there is no launcher.
// Only the main thread may use it.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace ranksweep::runner {

// The two messages between ranks. They travel as raw bytes, so every field is 64 bits wide and there is no padding.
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
  // Whether all ranks share a node; false when the launcher does not say.
  bool is_on_one_node() const;

  // Every rank runs `step` and sleeps until all have. If any threw, the reason is printed once and every rank throws.
  void run_on_all_ranks(const std::function<void()>& step) const;
  // Every rank must call it, and gets rank 0's value.
  std::int64_t broadcast(std::int64_t value) const;
  // Every rank must call it, and gets the bytes of each.
  std::vector<std::string> gather(std::string bytes) const;
  // Every rank must call it, with bytes for each rank, and gets each rank's bytes for it.
  std::vector<std::string> exchange(const std::vector<std::string>& outgoing) const;

  // Sends a request to rank 0 and waits for its batch. Rank 0 must not call it.
  BlockBatch request_work(const WorkRequest& request) const;
  // On rank 0, answers one request. False when none is waiting.
  bool serve_request(const std::function<BlockBatch(const WorkRequest&)>& answer) const;

 private:
  struct Mpi;
  std::unique_ptr<Mpi> mpi_;
  int rank_ = 0;
  int size_ = 1;
};

// Slurm's CPUs for each task; else one under a launcher, whose ranks fill the cores; else this process's cores.
int default_thread_count();

}  // namespace ranksweep::runner
