// Where a schedule puts the model's chunks, and where their outputs go.
#pragma once

#include <array>
#include <vector>

#include "core/schedules/method.hpp"

namespace ranksweep::schedules {

// Where a pass sends its output. `onward` is the next stage for a forward pass and the previous one for a backward
// pass, round the ring of stages; `back` is the other way.
enum class Heading : std::uint8_t { onward, back, nowhere };
inline constexpr std::array kHeadings = {Heading::onward, Heading::back};

// 1 when the message goes to the next stage, and -1 when to the previous one.
constexpr int stage_step(Pass pass, Heading heading) {
  return (pass == Pass::forward) == (heading == Heading::onward) ? 1 : -1;
}

// Of a pass on stage `from` whose output is needed on stage `to`.
constexpr Heading heading_between(Pass pass, int from, int to, int pp) {
  if (from == to) return Heading::nowhere;
  return (from + pp + stage_step(pass, Heading::onward)) % pp == to ? Heading::onward : Heading::back;
}

// A value for each sending pass and each heading but `nowhere`.
template <typename T>
using PerSend = std::array<std::array<T, kHeadings.size()>, kSendingPasses.size()>;

class ChunkMap {
 public:
  ChunkMap() = default;
  ChunkMap(const Method& method, int pp, int vpp);

  int pp() const { return pp_; }
  int vpp() const { return vpp_; }
  int chunks() const { return pp_ * vpp_; }
  int copies() const { return copies_; }
  // Of one copy of the model. The chunks of a second copy follow those of the first.
  int model_chunks() const { return chunks() / copies_; }
  bool starts_model(int chunk) const { return chunk == 0 || chunk == model_chunks(); }
  bool ends_model(int chunk) const { return chunk == chunks() - 1 || chunk == model_chunks() - 1; }
  int chunk_at(int stage, int slot) const { return stage_chunks_[stage * vpp_ + slot]; }
  int stage_of(int chunk) const { return places_[chunk].stage; }
  // The embedding is on stage 0. With two copies, the last stage has both ends too.
  int head_stage() const { return places_.back().stage; }

  Heading output_of(Pass pass, int chunk) const { return places_[chunk].outputs[index_of(pass)]; }
  // The heading of the message that the pass waits for.
  Heading input_of(Pass pass, int chunk) const {
    const int sender = pass == Pass::forward ? chunk - 1 : chunk + 1;
    return sender < 0 || sender == chunks() ? Heading::nowhere : output_of(pass, sender);
  }
  // The messages that a stage sends for one microbatch.
  const PerSend<int>& sends_of(int stage) const { return stage_sends_[stage]; }

 private:
  struct Place {
    int stage = 0;
    PerPass<Heading> outputs{Heading::nowhere, Heading::nowhere, Heading::nowhere};
  };

  int pp_ = 0;
  int vpp_ = 0;
  int copies_ = 1;
  std::vector<Place> places_;
  std::vector<int> stage_chunks_;
  std::vector<PerSend<int>> stage_sends_;
};

}  // namespace ranksweep::schedules
