#include "jobs/runner/shift.hpp"

#include "jobs/runner/crew.hpp"

namespace ranksweep::runner {
namespace {

constexpr std::chrono::milliseconds kServingNap(1);
// A signal handler cannot wake a thread, so a sleeping one looks this often.
constexpr std::chrono::milliseconds kLongNap(50);

using Ask = std::function<BlockBatch(const WorkRequest&)>;

class Feeder {
 public:
  Feeder(Crew& crew, int ranks, Ask ask) : crew_(crew), ranks_(ranks), ask_(std::move(ask)) {}

  // Tops up the queue. False once the rank has said that it has ended.
  bool feed() {
    while (!ended_) {
      const CrewLoad load = crew_.load();
      const std::int64_t wanted = dry_ ? 0 : blocks_to_ask_for(load, stopwatch_.seconds(), ranks_);
      if (load.halted || (dry_ && crew_.is_idle())) {
        ended_ = true;
        crew_.drop_queue();
        ask_(news(crew_.load(), 0));
      } else if (wanted == 0) {
        break;
      } else {
        const BlockBatch batch = ask_(news(load, wanted));
        crew_.add(batch);
        dry_ = batch.count == 0;
        if (batch.halted != 0) crew_.drop_queue();
      }
    }
    return !ended_;
  }

 private:
  WorkRequest news(const CrewLoad& load, std::int64_t wanted) {
    const CrewLoad before = std::exchange(told_, load);
    return {wanted, load.blocks_done - before.blocks_done, load.items_done - before.items_done, load.halted ? 1 : 0};
  }

  Crew& crew_;
  int ranks_;
  Ask ask_;
  Stopwatch stopwatch_;
  CrewLoad told_;
  bool dry_ = false;
  bool ended_ = false;
};

}  // namespace

void lead_shift(const Job& job, LogWriter& log, int threads, BlockDealer& dealer, Progress& progress,
                const World* world) {
  const int ranks = world != nullptr ? world->size() : 1;
  const Ask answer = [&](const WorkRequest& request) {
    progress.advance(job.plan().items > 0 ? request.items_done : request.blocks_done);
    return dealer.answer(request);
  };
  Crew crew(job, log, threads);
  Feeder feeder(crew, ranks, answer);
  while (true) {
    feeder.feed();
    // At most one round of the others, so that this rank's own threads are never starved.
    int served = 0;
    while (served < ranks - 1 && world->serve_one(answer)) ++served;
    if (dealer.all_ranks_ended()) break;
    if (dealer.is_halted()) crew.drop_queue();
    if (served == 0) crew.wait(ranks > 1 ? kServingNap : kLongNap);
  }
  crew.finish();
}

bool follow_shift(const Job& job, LogWriter& log, int threads, const World& world) {
  Crew crew(job, log, threads);
  bool halted = false;
  Feeder feeder(crew, world.size(), [&](const WorkRequest& request) {
    const BlockBatch batch = world.ask_root(request);
    halted = halted || batch.halted != 0;
    return batch;
  });
  while (feeder.feed()) crew.wait(kLongNap);
  crew.finish();
  return halted;
}

}  // namespace ranksweep::runner
