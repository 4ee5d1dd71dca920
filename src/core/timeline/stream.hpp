// A rank's messages on one stream run one after another, as on one NCCL communicator.
#pragma once

#include "core/schedules/chunk_map.hpp"
#include "core/timeline/tables.hpp"

namespace ranksweep::timeline {

// The values below `ring_forward` are the collectives of each Group. A pipeline has a stream of sends for each pass and
// heading, and then one of receives for each.
enum class Stream : std::uint8_t { ring_forward = kCountOf<parallel::Group>, ring_backward, first_send };
inline constexpr std::size_t kPipelineStreams = schedules::kSendingPasses.size() * schedules::kHeadings.size();
inline constexpr std::size_t kFirstReceive = index_of(Stream::first_send) + kPipelineStreams;
inline constexpr std::size_t kStreamCount = kFirstReceive + kPipelineStreams;

constexpr bool is_pipeline(Stream stream) { return stream >= Stream::first_send; }
constexpr bool is_ring(Stream stream) { return stream == Stream::ring_forward || stream == Stream::ring_backward; }
constexpr bool is_receive(Stream stream) { return index_of(stream) >= kFirstReceive; }
constexpr parallel::Group group_of(Stream stream) {
  return is_pipeline(stream) ? parallel::Group::pp
         : is_ring(stream)   ? parallel::Group::cp
                             : static_cast<parallel::Group>(stream);
}

// Of a message that is no pipeline send.
constexpr Stream stream_of(parallel::Group group, kernels::Collective collective, Purpose purpose) {
  if (collective != kernels::Collective::p2p) return static_cast<Stream>(group);
  return is_backward(purpose) ? Stream::ring_backward : Stream::ring_forward;
}

constexpr Stream send_stream(schedules::Pass pass, schedules::Heading heading) {
  return static_cast<Stream>(index_of(Stream::first_send) + index_of(heading) * schedules::kSendingPasses.size() +
                             index_of(pass));
}
constexpr Stream receiving_end(Stream send) { return static_cast<Stream>(index_of(send) + kPipelineStreams); }

// The same for a stream of sends and for its receiving end.
constexpr std::size_t pipeline_index(Stream stream) {
  return (index_of(stream) - index_of(Stream::first_send)) % kPipelineStreams;
}
constexpr int stage_step_of(Stream stream) {
  const std::size_t index = pipeline_index(stream);
  return schedules::stage_step(schedules::kSendingPasses[index % schedules::kSendingPasses.size()],
                               schedules::kHeadings[index / schedules::kSendingPasses.size()]);
}

// The stream that a stored message took.
inline Stream stream_of(const MessageRows& messages, std::size_t row, const RankRows& ranks) {
  if (messages.group[row] != parallel::Group::pp)
    return stream_of(messages.group[row], messages.collective_type[row], messages.stage[row]);
  const schedules::Pass pass = is_backward(messages.stage[row]) ? schedules::Pass::backward : schedules::Pass::forward;
  const int pp = ranks.pp.back() + 1;
  const schedules::Heading heading = schedules::heading_between(pass, ranks.pp[messages.src_rank[row]],
                                                                ranks.pp[messages.dst_rank[row]], std::max(1, pp));
  return send_stream(pass, heading == schedules::Heading::back ? heading : schedules::Heading::onward);
}

}  // namespace ranksweep::timeline
