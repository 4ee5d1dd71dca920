#include "analysis/export/selection.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <limits>

#include "io/datasets/source.hpp"
#include "io/tables/where.hpp"
#include "io/text/errors.hpp"
#include "io/text/text.hpp"

namespace ranksweep::exports {
namespace {

bool read_whole_number(std::string_view text, std::int64_t& number) {
  text = text::trimmed(text);
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() && number >= 0;
}

// "0-7, 12", shortened when it is long.
std::string spelt_as_ranges(const std::vector<int>& numbers) {
  constexpr std::size_t kMostRanges = 8;
  std::vector<std::string> ranges;
  for (std::size_t first = 0, last = 0; first < numbers.size(); first = ++last) {
    while (last + 1 < numbers.size() && numbers[last + 1] == numbers[last] + 1) ++last;
    if (ranges.size() == kMostRanges) return text::joined(ranges) + " and more";
    ranges.push_back(first == last ? std::to_string(numbers[first])
                                   : fmt::format("{}-{}", numbers[first], numbers[last]));
  }
  return text::joined(ranges);
}

}  // namespace

NumberList::NumberList(std::string flag, std::string text) : flag_(std::move(flag)), text_(std::move(text)) {
  if (text_.empty() || text_ == "all") return;
  for (const std::string& item : text::split(text_, ',')) {
    const std::size_t dash = item.find('-');
    std::int64_t first = 0;
    std::int64_t last = std::numeric_limits<std::int64_t>::max();
    const std::string_view tail = std::string_view(item).substr(dash == std::string::npos ? 0 : dash + 1);
    if (!read_whole_number(std::string_view(item).substr(0, dash), first) ||
        !(text::trimmed(tail).empty() || read_whole_number(tail, last))) {
      throw text::InputError(fmt::format("{} {}: '{}' is not a number or a range; write a list such as 0-7,12", flag_,
                                         text::printable(text_), text::printable(item)));
    }
    if (last < first) {
      throw text::InputError(fmt::format("{} {}: the range {}-{} selects nothing; write the lower number first", flag_,
                                         text_, first, last));
    }
    ranges_.emplace_back(first, last);
  }
}

bool NumberList::has(std::int64_t number) const {
  return ranges_.empty() || std::ranges::any_of(ranges_, [&](const auto& range) {
           return number >= range.first && number <= range.second;
         });
}

std::vector<int> NumberList::choose(const std::vector<int>& available, const std::string& holder) const {
  std::vector<int> chosen;
  std::ranges::copy_if(available, std::back_inserter(chosen), [&](int number) { return has(number); });
  if (chosen.empty()) {
    throw text::InputError(
        fmt::format("{} {} selects nothing: {} {}", flag_, text_, holder, spelt_as_ranges(available)));
  }
  for (const auto& [first, last] : ranges_) {
    const auto next = std::ranges::lower_bound(available, first);
    if (next != available.end() && *next <= last) continue;
    text::warn(fmt::format("part of {} {} selects nothing: {} {}", flag_, text_, holder, spelt_as_ranges(available)));
    break;
  }
  return chosen;
}

void scan_results(const store::ResultFile& file, const std::string& where,
                  const std::function<void(std::int64_t, std::span<const std::uint8_t>)>& visit) {
  const std::unique_ptr<datasets::Source> source = datasets::open_stored_source(file, {.table = "results"});
  const tables::Where filter(where, source->fields);
  std::vector<datasets::Use> uses(source->fields.size(), datasets::Use::none);
  for (const std::size_t field : filter.fields()) uses[field] = datasets::Use::any;
  std::int64_t first = 0;
  source->scan(uses, [&](tables::Batch& batch) {
    visit(first, filter.select(batch, source->words));
    first += static_cast<std::int64_t>(batch.rows);
  });
}

}  // namespace ranksweep::exports
