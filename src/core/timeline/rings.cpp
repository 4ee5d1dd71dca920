#include "core/timeline/rings.hpp"

#include <algorithm>

namespace ranksweep::timeline {

// Ring r enters a domain at its member r, goes round it, and leaves from the member before. Where each member has a
// ring, every card carries one, so a flow is shown between the two GPUs whose cards it uses.
Rings::Rings(std::span<const int> members, std::size_t own, std::span<const std::int32_t> domains, bool single) {
  std::vector<std::span<const int>> parts;
  std::size_t part = 0;
  int place = 0;
  for (std::size_t first = 0, end = 0; first < members.size(); first = end) {
    while (end < members.size() && domains[members[end]] == domains[members[first]]) ++end;
    if (own >= first && own < end) {
      part = parts.size();
      place = static_cast<int>(own - first);
    }
    parts.push_back(members.subspan(first, end - first));
  }
  const int size = static_cast<int>(parts[part].size());
  next_ = parts[part][(place + 1) % size];
  previous_ = parts[part][(place + size - 1) % size];
  if (parts.size() == 1) return;

  if (!single) count_ = static_cast<int>(std::ranges::min(parts, {}, &std::span<const int>::size).size());
  const std::span<const int> behind = parts[(part + parts.size() - 1) % parts.size()];
  const int leaving = size == count_ ? place : (place + 1) % size;
  if (leaving < count_) far_next_ = parts[(part + 1) % parts.size()][leaving];
  if (place < count_)
    far_previous_ = behind[std::ssize(behind) == count_ ? place : (place + behind.size() - 1) % behind.size()];
}

Rings::Hop Rings::across_domains(std::int64_t bytes) const {
  return {far_next_, far_next_ < 0 ? 0 : bytes / count_, far_previous_, far_previous_ < 0 ? 0 : bytes / count_};
}

Rings::Hop Rings::inside_domain(std::int64_t bytes) const {
  const Hop far = across_domains(bytes);
  return {far.sent < bytes ? next_ : -1, bytes - far.sent, far.received < bytes ? previous_ : -1, bytes - far.received};
}

}  // namespace ranksweep::timeline
