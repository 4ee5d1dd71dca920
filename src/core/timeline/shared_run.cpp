#include "core/timeline/shared_run.hpp"

#include <deque>
#include <utility>

#include "core/timeline/clocks.hpp"
#include "core/timeline/shared_channels.hpp"

namespace ranksweep::timeline {
namespace {

// Each cohort runs ahead until it needs the end of an operation that is not yet known. Its ranks follow one another.
class SharingRanks {
 public:
  SharingRanks(const SharingJob& job, int number, fabric::Network& network)
      : wiring_(job.wiring),
        variation_(job.variation),
        size_(cohort_size(wiring_)),
        run_{empty_log(wiring_, variation_.steps, job.logged), std::vector<std::int64_t>(variation_.steps)},
        channels_(job, number, network, run_.log, runnable_),
        cohorts_(wiring_.grid.size() / size_),
        routed_(wiring_.stages.size() * wiring_.point.layout.expert_dp()),
        clocks_(wiring_.grid.size(), job.start),
        begins_(clocks_),
        inputs_(clocks_),
        noises_(clocks_.size(), 1),
        factors_(size_),
        ends_(size_),
        keys_(clocks_.size()) {
    for (int rank = 0; rank < wiring_.grid.size(); ++rank) slowdowns_.push_back(variation_.slowdown_of(rank).compute);
    find_channels();
    for (int index = static_cast<int>(cohorts_.size()); index-- > 0;) {
      cohorts_[index] = {.first = index * size_, .stage = &wiring_.stage_of(index * size_)};
      begin_step(cohorts_[index]);
      runnable_.push_back(index);
    }
  }

  void run(const std::function<void()>& now_and_then) {
    constexpr std::uint32_t kTurnsBetweenCalls = 256;
    while (!runnable_.empty()) {
      Cohort& cohort = cohorts_[runnable_.back()];
      runnable_.pop_back();
      do {
        if (++turns_ % kTurnsBetweenCalls == 0) now_and_then();
      } while (run_step(cohort) && end_step(cohort));
    }
  }

  void deliver(const fabric::Delivery& delivery) {
    channels_.deliver(static_cast<std::int32_t>(delivery.tag), delivery.end);
  }
  void stall(double time) { stalled_at_ = std::max(stalled_at_, time); }

  JobRun finish() {
    const int steps = std::ranges::min(cohorts_, {}, &Cohort::step).step;
    double end = std::max(stalled_at_, std::ranges::max(clocks_));
    run_.log.is_cut_off = steps < variation_.steps;
    if (run_.log.is_cut_off) end = std::max(end, channels_.abandon());
    run_.log.duration = static_cast<std::int64_t>(end);
    run_.step_ends.resize(steps);
    return std::move(run_);
  }

 private:
  struct Cohort {
    int first = 0;  // rank
    const StageRanks* stage = nullptr;
    int step = 0;
    std::uint32_t place = 0;
    std::uint32_t computes = 0;
    std::uint32_t messages = 0;
    NoisyPass noised;
    // Operations on each stream, over all steps.
    std::array<std::int64_t, kStreamCount> joined{};
    std::array<std::int64_t, kStreamCount> passed{};
  };

  void find_channels() {
    for (std::size_t stream = 0; stream < kStreamCount; ++stream) {
      for (const Membership& membership : wiring_.memberships[stream])
        rank_channels_[stream].push_back(membership.channel);
    }
    for (const Team& team : wiring_.teams) {
      for (int index = 0; team.receiver >= 0 && index < team.channels; ++index) {
        const int receiver = wiring_.slot_ranks[wiring_.stages[team.receiver].first_slot + index];
        rank_channels_[index_of(receiving_end(team.stream))][receiver] = team.first_channel + index;
      }
    }
  }

  void begin_step(Cohort& own) {
    own.place = own.computes = own.messages = 0;
    for (int rank = own.first; rank < own.first + size_; ++rank) {
      begins_[rank] = inputs_[rank] = clocks_[rank];
      keys_[rank] = stream_key(variation_.seed, Draw::compute, own.step, rank);
      run_.log.begin_step(rank, own.step, clocks_[rank]);
    }
  }

  // Returns whether the cohort has begun another. A rank's step ends with its last message.
  bool end_step(Cohort& own) {
    for (std::size_t stream = 0; stream < kFirstReceive; ++stream) {
      if (own.joined[stream] > 0 && !await(own, stream, own.joined[stream] - 1, 0)) return false;
    }
    const double end = std::ranges::max(std::span(clocks_).subspan(own.first, size_));
    run_.step_ends[own.step] = std::max(run_.step_ends[own.step], static_cast<std::int64_t>(end));
    if (++own.step == variation_.steps) return false;
    begin_step(own);
    return true;
  }

  // Returns false when the cohort must wait.
  bool run_step(Cohort& own) {
    const StageProgram& program = own.stage->program;
    for (; own.place < program.order.size(); ++own.place) {
      const Instruction& instruction = program.instructions[program.order[own.place]];
      switch (instruction.kind) {
        case Instruction::Kind::compute: compute(own, instruction); break;
        case Instruction::Kind::pause:
          for (double& clock : std::span(clocks_).subspan(own.first, size_)) clock += instruction.nanos;
          break;
        case Instruction::Kind::post:
        case Instruction::Kind::issue: join(own, instruction); break;
        case Instruction::Kind::message:
        case Instruction::Kind::receive:
          if (size_ > 1 && instruction.stream == static_cast<Stream>(parallel::Group::tp)) {
            meet(own, instruction);
          } else if (!pass(own, instruction)) {
            return false;
          }
      }
    }
    return true;
  }

  void compute(Cohort& own, const Instruction& instruction) {
    const ComputeRows& rows = own.stage->program.compute;
    const double* factors = &slowdowns_[own.first];
    if (variation_.noise.moves_compute() || variation_.expert_skew > 0) {
      draw_noise(own);
      for (int index = 0, rank = own.first; index < size_; ++index, ++rank)
        factors_[index] = slowdowns_[rank] * load_of(own, rank, instruction, rows, own.computes) * noises_[rank];
      factors = factors_.data();
    }
    add_durations(&clocks_[own.first], size_, instruction.nanos, factors, variation_.jitter, &keys_[own.first],
                  own.computes++);
  }

  void draw_noise(Cohort& own) {
    const ComputeRows& rows = own.stage->program.compute;
    const NoisyPass pass = noisy_pass(own.step, rows.microbatch[own.computes], rows.phase[own.computes]);
    if (!variation_.noise.moves_compute() || std::exchange(own.noised, pass) == pass) return;
    for (int rank = own.first; rank < own.first + size_; ++rank)
      noises_[rank] = pass_factor(variation_.noise, variation_.seed, pass, rank, wiring_.grid.place(rank).dp);
  }

  template <typename Rows>
  double load_of(const Cohort& own, int rank, const Instruction& instruction, const Rows& rows, std::size_t row) {
    if (instruction.load == Instruction::Load::even || variation_.expert_skew == 0) return 1;
    const parallel::RankPlace& place = wiring_.grid.place(rank);
    const RoutingCase routing{own.step, rows.microbatch[row], rows.layer_id[row]};
    auto& [known, loads] = routed_[place.expert_dp * wiring_.stages.size() + (own.stage - wiring_.stages.data())];
    if (std::exchange(known, routing) != routing)
      expert_loads(variation_, wiring_.point, routing, place.expert_dp, loads);
    return loads[place.ep];
  }

  double ready_at(int rank, const Instruction& instruction) const {
    return later_of(clocks_[rank] - instruction.lead, (instruction.needs_input ? inputs_ : begins_)[rank]);
  }

  // The cohort's own collective.
  void meet(Cohort& own, const Instruction& instruction) {
    double ready = 0;
    double load = 0;
    for (int rank = own.first; rank < own.first + size_; ++rank) {
      ready = later_of(ready, ready_at(rank, instruction));
      load = later_of(load, load_of(own, rank, instruction, own.stage->program.messages, own.messages));
    }
    const std::size_t stream = index_of(instruction.stream);
    const double free =
        channels_.run_local(rank_channels_[stream][own.first], ready, instruction, load) - instruction.slack;
    for (double& clock : std::span(clocks_).subspan(own.first, size_)) clock = later_of(clock, free);
    ++own.joined[stream];
    ++own.messages;
  }

  void join(Cohort& own, const Instruction& instruction) {
    const std::size_t stream = index_of(instruction.stream);
    const Instruction* message = instruction.kind == Instruction::Kind::post ? nullptr : &instruction;
    for (int rank = own.first; rank < own.first + size_; ++rank) {
      channels_.join(rank_channels_[stream][rank], own.joined[stream], ready_at(rank, instruction), message,
                     load_of(own, rank, instruction, own.stage->program.messages, own.messages));
    }
    ++own.joined[stream];
  }

  // Returns whether that operation has ended for every rank.
  bool await(const Cohort& own, std::size_t stream, std::int64_t number, double slack) {
    for (int rank = own.first; rank < own.first + size_; ++rank) {
      const double end = channels_.await(rank_channels_[stream][rank], number, own.first / size_);
      if (end < 0) return false;
      ends_[rank - own.first] = end;
    }
    wait_for(&clocks_[own.first], size_, ends_.data(), slack);
    return true;
  }

  bool pass(Cohort& own, const Instruction& instruction) {
    const std::size_t stream = index_of(instruction.stream);
    if (own.joined[stream] == own.passed[stream]) join(own, instruction);
    if (instruction.slack < kNeverWaits && !await(own, stream, own.passed[stream], instruction.slack)) return false;
    for (int rank = own.first; rank < own.first + size_; ++rank) {
      channels_.leave(rank_channels_[stream][rank], own.passed[stream]);
      if (instruction.kind != Instruction::Kind::receive) continue;
      const double end = ends_[rank - own.first];
      inputs_[rank] = std::max(inputs_[rank], end);
      run_.log.add(wiring_.membership(rank, stream).channel, end, end);
    }
    ++own.passed[stream];
    if (instruction.kind == Instruction::Kind::message) ++own.messages;
    return true;
  }

  const Wiring& wiring_;
  const Variation& variation_;
  int size_;  // of a cohort
  JobRun run_;
  std::vector<int> runnable_;
  SharedChannels channels_;
  std::vector<Cohort> cohorts_;
  std::vector<std::pair<RoutingCase, std::vector<double>>> routed_;  // by expert replica, then by stage
  // By rank. On a stream of receives, a rank's channel is its sender's.
  std::array<std::vector<int>, kStreamCount> rank_channels_;
  std::vector<double> clocks_, begins_, inputs_, noises_, slowdowns_;
  std::vector<double> factors_, ends_;  // for the cohort at hand; `ends_` is what `await` found
  std::vector<std::uint32_t> keys_;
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
