// The ways a message can take. A rank's messages on one track run one after another, as on one NCCL communicator.
#pragma once

#include "core/timeline/tables.hpp"

namespace ranksweep::timeline {

// The values below `ring_forward` are the collectives of each Group.
enum class Track : std::uint8_t {
  ring_forward = kCountOf<parallel::Group>,
  ring_backward,
  send_forward,
  send_backward,
  receive_forward,
  receive_backward,
};
inline constexpr std::size_t kTrackCount = index_of(Track::receive_backward) + 1;

constexpr Track track_of(parallel::Group group, training::Collective collective, Purpose purpose) {
  if (collective != training::Collective::p2p) return static_cast<Track>(group);
  if (group == parallel::Group::pp) return is_backward(purpose) ? Track::send_backward : Track::send_forward;
  return is_backward(purpose) ? Track::ring_backward : Track::ring_forward;
}

constexpr bool is_pipeline(Track track) { return track >= Track::send_forward; }
constexpr bool is_ring(Track track) { return track == Track::ring_forward || track == Track::ring_backward; }
constexpr bool is_receive(Track track) { return track >= Track::receive_forward; }

constexpr parallel::Group group_of(Track track) {
  return is_pipeline(track) ? parallel::Group::pp
         : is_ring(track)   ? parallel::Group::cp
                            : static_cast<parallel::Group>(track);
}

constexpr Track receiving_end(Track send) {
  return send == Track::send_forward ? Track::receive_forward : Track::receive_backward;
}

}  // namespace ranksweep::timeline
