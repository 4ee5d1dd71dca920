// Rows that compete across blocks. A block may leave out those that it knows cannot win, so its entries may differ from
// one run to the next; the winners do not.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace ranksweep::runner {

struct ContestEntry {
  double score = 0;         // the higher wins. An entry with 0 wins only where there is no other.
  std::int64_t number = 0;  // and then the lower
  std::string pieces;       // from a PiecePacker
  std::string note;         // for the job's reducer
};

// A contest's block notes its entries one after another.
std::string packed_entry(const ContestEntry& entry);

// Adds the entries of a block's note, and keeps the best `count`, in order.
void enter_contest(std::string_view note, std::int64_t count, std::vector<ContestEntry>& winners);

}  // namespace ranksweep::runner
