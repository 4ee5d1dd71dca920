// A trace whose rows can be written once its first pass has run: its wiring and its index.
#pragma once

#include <memory>
#include <vector>

#include "core/timeline/wiring.hpp"
#include "jobs/trace/corpus.hpp"

namespace ranksweep::trace {

class PreparedTrace {
 public:
  PreparedTrace(const Corpus& corpus, std::int64_t trace);

  // Moves the ranks to their nodes on a fabric.
  void place(const Scenario::Job& job, const fabric::Topology& topology);

  std::int64_t number() const { return number_; }
  std::int64_t number_in_file() const { return number_in_file_; }
  const timeline::Wiring& wiring() const { return *wiring_; }
  const timeline::Variation& variation() const { return variation_; }
  const timeline::RankRows& ranks() const { return ranks_; }
  const std::vector<int>& written() const { return written_; }
  const std::vector<int>& cards() const { return cards_; }
  double estimated_seconds() const { return step_time_ * variation_.steps; }

 private:
  std::int64_t number_;
  std::int64_t number_in_file_;
  timeline::Variation variation_;
  std::unique_ptr<timeline::Wiring> wiring_;
  timeline::RankRows ranks_;
  std::vector<int> written_;
  std::vector<int> cards_;
  double step_time_ = 0;
};

}  // namespace ranksweep::trace
