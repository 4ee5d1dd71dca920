#include "analysis/calibration/nccl_tests.hpp"

#include <fmt/core.h>

#include <cmath>
#include <iterator>
#include <map>
#include <sstream>

#include "core/hardware/hardware_keys.hpp"
#include "io/tables/cell_text.hpp"
#include "io/text/errors.hpp"
#include "io/text/text.hpp"

namespace ranksweep::calibration {
namespace {

using Words = std::vector<std::string>;

// Text that was copied from a terminal or a web page may have colour codes and no-break spaces.
std::string plain_line(std::string line) {
  for (std::size_t at = 0; (at = line.find("\x1b[")) != std::string::npos;)
    line.erase(at, std::min(line.find('m', at), line.size()) - at + 1);
  for (std::size_t at = 0; (at = line.find("\xC2\xA0")) != std::string::npos;) line.replace(at, 2, " ");
  return line;
}

Words words_of(const std::string& line) {
  std::istringstream stream(line);
  return {std::istream_iterator<std::string>(stream), {}};
}

std::size_t place_of(const Words& words, std::string_view word) {
  return static_cast<std::size_t>(std::ranges::find(words, word) - words.begin());
}

// A prefix may touch the first word.
double number_at(const Words& words, std::size_t place) {
  if (place >= words.size()) return kUnknown;
  const std::string word = words[place].substr(words[place].find_last_of(":>]") + 1);
  return tables::parse_number(word, tables::DecimalMark::point).value_or(kUnknown);
}

bool is_dtype(const std::string& word) {
  return std::ranges::any_of(std::array{"float", "half", "double", "int", "uint", "bfloat", "f8", "fp8"},
                             [&](const char* start) { return word.starts_with(start); });
}

// One test's head and timings.
struct Test {
  struct Rank {
    double group = 0;
    std::string host;
  };
  struct Row {
    double bytes = 0;
    double microseconds = 0;
    double bus_factor = kUnknown;  // busbw / algbw
    double algorithm_rate = 0;
  };

  std::optional<kernels::Collective> collective;
  std::map<int, Rank> ranks;
  std::string device;
  int most_devices = 0;  // on one host
  std::string where;
  std::vector<Row> rows;

  // The tests' own factor for a group of this size, from their doc/PERFORMANCE.md.
  double bus_factor_of(int gpus) const {
    if (collective == kernels::Collective::broadcast || collective == kernels::Collective::p2p) return kUnknown;
    return (collective == kernels::Collective::all_reduce ? 2.0 : 1.0) * (gpus - 1) / gpus;
  }
  int listed_gpus() const { return ranks.empty() ? 0 : ranks.rbegin()->first + 1; }
  bool is_whole() const { return !ranks.empty() && std::ssize(ranks) == listed_gpus(); }
  int groups() const {
    double last = 0;
    for (const auto& [number, rank] : ranks) last = std::fmax(last, rank.group);
    return static_cast<int>(std::min(last + 1, 1.0 * hardware::kMostGpus));
  }
};

// The head's count, the hint's, or else the one that the two bandwidths give, whichever agrees with those first.
int group_size(const Test& test, const TimingHints& hints) {
  const Test::Row fastest = std::ranges::max(test.rows, {}, &Test::Row::algorithm_rate);
  const double rounding = 0.02 / fastest.algorithm_rate + 1e-4;
  const auto agrees = [&](int gpus) {
    return gpus >= 2 && !(std::abs(test.bus_factor_of(gpus) - fastest.bus_factor) > rounding);
  };
  const int listed = test.listed_gpus() / test.groups();
  if (agrees(listed)) return listed;
  if (hints.pool && agrees(hints.pool->gpus)) return hints.pool->gpus;
  const double solved = std::round(1 / (1 - fastest.bus_factor / (2 * test.bus_factor_of(2))));
  const int gpus = solved >= 2 && solved <= hardware::kMostGpus ? static_cast<int>(solved) : 0;
  if (agrees(gpus) && !agrees(gpus + 1) && !agrees(gpus - 1)) {
    text::warn(
        fmt::format("{}: the '# Rank' lines give groups of {} GPUs, but busbw over algbw gives {}, which is used",
                    test.where, listed, gpus));
    return gpus;
  }
  if (test.is_whole() && listed >= 2) return listed;
  throw text::InputError(fmt::format(
      "{}: neither '# Rank' lines nor the bandwidths say how many GPUs ran this; keep the output's head, or add "
      "--cluster '16 x h100-sxm'",
      test.where));
}

int nodes_of_group(const Test& test, int gpus, const hardware::Pool& pool) {
  if (!test.is_whole() || gpus * test.groups() != test.listed_gpus()) {
    const bool spans_rails = test.groups() > 1 && test.ranks.contains(1) && test.ranks.at(1).group > 0;
    return spans_rails ? gpus : ceil_div(gpus, std::max(pool.gpus_per_node, test.most_devices));
  }
  std::set<std::string> hosts;
  for (const auto& [number, rank] : test.ranks) {
    if (rank.group == test.ranks.begin()->second.group) hosts.insert(rank.host);
  }
  return static_cast<int>(hosts.size());
}

class Reader {
 public:
  Reader(const std::string& path, const TimingHints& hints) : path_(path), hints_(hints) {
    test_.collective = collective_in(hints.collective.empty() ? path.substr(path.rfind('/') + 1) : hints.collective);
  }

  std::vector<Observation> read(std::string_view text) {
    int number = 0;
    for (const std::string& raw : text::split(text, '\n')) {
      where_ = fmt::format("{}:{}", path_, ++number);
      read_line(plain_line(raw));
    }
    end_test();
    if (observations_.empty()) throw text::InputError(fmt::format("{}: this nccl-tests output has no timings", path_));
    return std::move(observations_);
  }

 private:
  void read_line(const std::string& line) {
    const Words words = words_of(line);
    if (line.find("Collective test starting") != std::string::npos) {
      end_test();
      test_.collective = collective_in(words.back());
      if (!test_.collective)
        throw text::InputError(fmt::format("{}: training does not use {}; leave that test out", where_,
                                           tables::quoted_excerpt(words.back())));
    } else if (place_of(words, "Pid") < words.size() && place_of(words, "on") + 1 < words.size()) {
      read_rank(line, words);
    } else if (place_of(words, "size") < place_of(words, "type") && place_of(words, "busbw") < words.size()) {
      headings_.assign(std::ranges::find(words, "type"), words.end());
    } else if (!headings_.empty()) {
      read_row(words);
    }
  }

  void read_rank(const std::string& line, const Words& words) {
    const double rank = number_at(words, place_of(words, "Rank") + 1);
    if (!(rank >= 0 && rank < hardware::kMostGpus)) return;
    if (!test_.rows.empty() || has_ended_) {
      end_test();
      test_ = {.collective = test_.collective};
      has_ended_ = false;
    }
    test_.ranks[static_cast<int>(rank)] = {std::fmax(0, number_at(words, place_of(words, "Group") + 1)),
                                           words[place_of(words, "on") + 1]};
    const double index = number_at(words, place_of(words, "device") + 1);
    if (index >= 0 && index < 1024) test_.most_devices = std::max(test_.most_devices, static_cast<int>(index) + 1);
    test_.device = text::trimmed(line.substr(line.rfind(']') + 1));
  }

  void read_row(const Words& words) {
    const auto type = static_cast<std::size_t>(std::ranges::find_if(words, is_dtype) - words.begin());
    const double bytes = type >= 2 && type < words.size() ? number_at(words, type - 2) : kUnknown;
    // A gather of fewer elements than ranks sends nothing.
    if (!(bytes > 0) || std::isnan(number_at(words, type - 1))) return;
    // Some collectives leave redop and root blank.
    const std::size_t blank = headings_.size() - std::min(headings_.size(), words.size() - type);
    const std::size_t before_time = place_of(headings_, "time");
    const bool lacks_labels = blank > 0 && blank < before_time && !std::isnan(number_at(words, type + 1));
    const std::size_t time = type + before_time - (lacks_labels ? blank : 0);
    const Test::Row row{bytes, number_at(words, time), number_at(words, time + 2) / number_at(words, time + 1),
                        number_at(words, time + 1)};
    if (!(row.microseconds > 0) || std::isnan(number_at(words, time + 2)) || std::isnan(row.algorithm_rate))
      return text::warn(fmt::format("{}: left out, because it has no whole timing", where_));
    if (test_.rows.empty()) test_.where = where_;
    test_.rows.push_back(row);
  }

  void end_test() {
    if (test_.rows.empty()) return;
    if (!test_.collective) {
      throw text::InputError(fmt::format(
          "{}: the output does not name its collective; add --collective all_reduce, or whichever it is", path_));
    }
    const int gpus = group_size(test_, hints_);
    const hardware::Pool pool = pool_named(test_.device, hints_, path_, guessed_);
    const int nodes = nodes_of_group(test_, gpus, pool);
    for (const Test::Row& row : test_.rows)
      observations_.push_back(collective_timing(pool, *test_.collective, gpus, nodes, row.bytes, row.microseconds));
    test_.rows.clear();
    has_ended_ = true;
  }

  const std::string& path_;
  const TimingHints& hints_;
  std::string where_;
  Words headings_;  // from "type" on
  Test test_;
  bool has_ended_ = false;
  std::set<std::string> guessed_;
  std::vector<Observation> observations_;
};

}  // namespace

bool is_nccl_tests_output(std::string_view text) {
  return text.find("out-of-place") != std::string_view::npos && text.find("busbw") != std::string_view::npos;
}

std::vector<Observation> read_nccl_tests(std::string_view text, const std::string& path, const TimingHints& hints) {
  return Reader(path, hints).read(text);
}

}  // namespace ranksweep::calibration
