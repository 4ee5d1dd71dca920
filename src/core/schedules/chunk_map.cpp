#include "core/schedules/chunk_map.hpp"

namespace ranksweep::schedules {

ChunkMap::ChunkMap(const Method& method, int pp, int vpp)
    : pp_(pp), vpp_(vpp), copies_(method.copies), places_(chunks()), stage_chunks_(chunks()), stage_sends_(pp) {
  std::vector<int> taken(pp);
  for (int chunk = 0; chunk < chunks(); ++chunk) {
    const int stage = method.stage_of(chunk, pp);
    places_[chunk].stage = stage;
    stage_chunks_[stage * vpp + taken[stage]++] = chunk;
  }
  const auto add_send = [&](Pass pass, int chunk, int receiver) {
    const Heading heading = heading_between(pass, stage_of(chunk), stage_of(receiver), pp);
    places_[chunk].outputs[index_of(pass)] = heading;
    if (heading != Heading::nowhere) ++stage_sends_[stage_of(chunk)][index_of(pass)][index_of(heading)];
  };
  for (int chunk = 1; chunk < chunks(); ++chunk) {
    if (starts_model(chunk)) continue;
    add_send(Pass::forward, chunk - 1, chunk);
    add_send(Pass::backward, chunk, chunk - 1);
  }
}

}  // namespace ranksweep::schedules
