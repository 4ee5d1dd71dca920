#include "jobs/runner/contest.hpp"

#include <algorithm>

#include "io/store/bytes.hpp"

namespace ranksweep::runner {

std::string packed_entry(const ContestEntry& entry) {
  std::string bytes;
  store::pack(bytes, entry.score);
  store::pack(bytes, entry.number);
  store::pack_text(bytes, entry.pieces);
  store::pack_text(bytes, entry.note);
  return bytes;
}

void enter_contest(std::string_view note, std::int64_t count, std::vector<ContestEntry>& winners) {
  for (store::Unpacker unread(note); !unread.done();)
    winners.push_back({unread.next<double>(), unread.next<std::int64_t>(), std::string(unread.next_text()),
                       std::string(unread.next_text())});
  std::ranges::sort(winners, {}, [](const ContestEntry& entry) { return std::pair(-entry.score, entry.number); });
  while (std::ssize(winners) > count || (winners.size() > 1 && winners.back().score == 0)) winners.pop_back();
}

}  // namespace ranksweep::runner
