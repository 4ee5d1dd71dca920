#include "core/timeline/shared_run.hpp"

#include <deque>
#include <utility>

#include "core/timeline/shared_channels.hpp"

namespace ranksweep::timeline {
namespace {

// Each rank runs ahead until it needs the end of an operation that is not yet known.
class SharingRanks {
 public:
  SharingRanks(const SharingJob& job, int number, fabric::Network& network)
      : wiring_(job.wiring),
        variation_(job.variation),
        run_{empty_log(wiring_, variation_.steps, job.logged), std::vector<std::int64_t>(variation_.steps)},
        channels_(job, number, network, run_.log, runnable_),
        ranks_(wiring_.grid.size()),
        routed_(wiring_.stages.size() * wiring_.point.layout.expert_dp()) {
    for (int rank = wiring_.grid.size(); rank-- > 0;) {
      Rank& own = ranks_[rank];
      own.clock = job.start;
      own.slowdown = variation_.slowdown_of(rank).compute;
      own.stage = &wiring_.stage_of(rank);
      for (std::size_t stream = 0; stream < kStreamCount; ++stream)
        own.streams[stream].channel = wiring_.membership(rank, stream).channel;
      begin_step(rank, own);
      runnable_.push_back(rank);
    }
    for (const Team& team : wiring_.teams) {
      for (int index = 0; team.receiver >= 0 && index < team.channels; ++index) {
        const int receiver = wiring_.slot_ranks[wiring_.stages[team.receiver].first_slot + index];
        ranks_[receiver].streams[index_of(receiving_end(team.stream))].channel = team.first_channel + index;
      }
    }
  }

  void run(const std::function<void()>& now_and_then) {
    constexpr std::uint32_t kTurnsBetweenCalls = 1U << 14U;
    while (!runnable_.empty()) {
      const int rank = runnable_.back();
      runnable_.pop_back();
      if (++turns_ % kTurnsBetweenCalls == 0) now_and_then();
      while (run_step(rank, ranks_[rank]) && end_step(rank, ranks_[rank])) {
      }
    }
  }

  void deliver(const fabric::Delivery& delivery) {
    channels_.deliver(static_cast<std::int32_t>(delivery.tag), delivery.end);
  }
  void stall(double time) { stalled_at_ = std::max(stalled_at_, time); }

  JobRun finish() {
    const int steps = std::ranges::min(ranks_, {}, &Rank::step).step;
    double end = std::max(stalled_at_, std::ranges::max(ranks_, {}, &Rank::clock).clock);
    run_.log.is_cut_off = steps < variation_.steps;
    if (run_.log.is_cut_off) end = std::max(end, channels_.abandon());
    run_.log.duration = static_cast<std::int64_t>(end);
    run_.step_ends.resize(steps);
    return std::move(run_);
  }

 private:
  // On a stream of receives, the channel is the sender's.
  struct StreamPlace {
    std::int64_t joined = 0;
    std::int64_t passed = 0;
    int channel = -1;
  };

  struct Rank {
    double clock = 0;
    double begin = 0;
    double input = 0;
    double slowdown = 1;
    double noise = 1;
    const StageRanks* stage = nullptr;
    int step = 0;
    std::uint32_t place = 0;
    std::uint32_t computes = 0;
    std::uint32_t messages = 0;
    std::uint32_t key = 0;
    NoisyPass noised;
    std::array<StreamPlace, kStreamCount> streams;
  };

  void begin_step(int rank, Rank& own) {
    own.begin = own.input = own.clock;
    own.place = own.computes = own.messages = 0;
    own.key = stream_key(variation_.seed, Draw::compute, own.step, rank);
    run_.log.begin_step(rank, own.step, own.clock);
  }

  // Returns whether the rank has begun another. Its step ends with its last message.
  bool end_step(int rank, Rank& own) {
    for (std::size_t stream = 0; stream < kFirstReceive; ++stream) {
      const StreamPlace& place = own.streams[stream];
      if (place.channel < 0) continue;
      const double end = channels_.await(place.channel, place.joined - 1, rank);
      if (end < 0) return false;
      own.clock = std::max(own.clock, end);
    }
    run_.step_ends[own.step] = std::max(run_.step_ends[own.step], static_cast<std::int64_t>(own.clock));
    if (++own.step == variation_.steps) return false;
    begin_step(rank, own);
    return true;
  }

  // Returns false when the rank must wait.
  bool run_step(int rank, Rank& own) {
    const StageProgram& program = own.stage->program;
    for (; own.place < program.order.size(); ++own.place) {
      const Instruction& instruction = program.instructions[program.order[own.place]];
      switch (instruction.kind) {
        case Instruction::Kind::compute: compute(rank, own, instruction); break;
        case Instruction::Kind::pause: own.clock += instruction.nanos; break;
        case Instruction::Kind::post:
        case Instruction::Kind::issue: join(rank, own, instruction); break;
        case Instruction::Kind::message:
        case Instruction::Kind::receive:
          if (!pass(rank, own, instruction)) return false;
      }
    }
    return true;
  }

  void compute(int rank, Rank& own, const Instruction& instruction) {
    const ComputeRows& rows = own.stage->program.compute;
    double factor = own.slowdown * load_of(rank, instruction, rows, own.computes);
    if (variation_.noise.moves_compute()) {
      const NoisyPass pass = noisy_pass(own.step, rows.microbatch[own.computes], rows.phase[own.computes]);
      if (std::exchange(own.noised, pass) != pass)
        own.noise = pass_factor(variation_.noise, variation_.seed, pass, rank, wiring_.grid.place(rank).dp);
      factor *= own.noise;
    }
    own.clock += jittered(instruction.nanos * factor, variation_.jitter, own.key, own.computes++);
  }

  template <typename Rows>
  double load_of(int rank, const Instruction& instruction, const Rows& rows, std::size_t row) {
    if (instruction.load == Instruction::Load::even || variation_.expert_skew == 0) return 1;
    const parallel::RankPlace& place = wiring_.grid.place(rank);
    const RoutingCase routing{ranks_[rank].step, rows.microbatch[row], rows.layer_id[row]};
    auto& [known, loads] =
        routed_[place.expert_dp * wiring_.stages.size() + (ranks_[rank].stage - wiring_.stages.data())];
    if (std::exchange(known, routing) != routing)
      expert_loads(variation_, wiring_.point, routing, place.expert_dp, loads);
    return loads[place.ep];
  }

  void join(int rank, Rank& own, const Instruction& instruction) {
    StreamPlace& place = own.streams[index_of(instruction.stream)];
    const double ready = std::max(own.clock - instruction.lead, instruction.needs_input ? own.input : own.begin);
    const bool posts = instruction.kind == Instruction::Kind::post;
    channels_.join(place.channel, place.joined++, ready, posts ? nullptr : &instruction,
                   load_of(rank, instruction, own.stage->program.messages, own.messages));
  }

  bool pass(int rank, Rank& own, const Instruction& instruction) {
    StreamPlace& place = own.streams[index_of(instruction.stream)];
    if (place.joined == place.passed) join(rank, own, instruction);
    if (instruction.slack < kNeverWaits) {
      const double end = channels_.await(place.channel, place.passed, rank);
      if (end < 0) return false;
      own.clock = std::max(own.clock, end - instruction.slack);
      if (instruction.kind == Instruction::Kind::receive) {
        own.input = std::max(own.input, end);
        run_.log.add(wiring_.membership(rank, index_of(instruction.stream)).channel, end, end);
      }
    }
    if (instruction.kind == Instruction::Kind::message) ++own.messages;
    channels_.leave(place.channel, place.passed++);
    return true;
  }

  const Wiring& wiring_;
  const Variation& variation_;
  JobRun run_;
  std::vector<int> runnable_;
  SharedChannels channels_;
  std::vector<Rank> ranks_;
  std::vector<std::pair<RoutingCase, std::vector<double>>> routed_;  // by expert replica, then by stage
  double stalled_at_ = 0;
  std::uint32_t turns_ = 0;
};

}  // namespace

std::vector<JobRun> run_on_fabric(std::span<const SharingJob> jobs, fabric::Network& network,
                                  const std::function<void()>& now_and_then) {
  std::deque<SharingRanks> running;
  for (const SharingJob& job : jobs)
    running.emplace_back(job, static_cast<int>(running.size()), network).run(now_and_then);
  for (std::span deliveries = network.advance(); !deliveries.empty(); deliveries = network.advance()) {
    for (const fabric::Delivery& delivery : deliveries) {
      SharingRanks& ranks = running[delivery.tag >> 32];
      ranks.deliver(delivery);
      ranks.run(now_and_then);
    }
  }
  for (const fabric::Delivery& stalled : network.stalled()) running[stalled.tag >> 32].stall(stalled.end);
  std::vector<JobRun> runs;
  runs.reserve(jobs.size());
  for (SharingRanks& ranks : running) runs.push_back(ranks.finish());
  return runs;
}

}  // namespace ranksweep::timeline
