#include "io/datasets/facts.hpp"

#include <fmt/core.h>

#include <cmath>

#include "core/base/arithmetic.hpp"
#include "io/tables/cell_text.hpp"
#include "io/text/text.hpp"

namespace ranksweep::datasets {

void RunFacts::add(std::string_view key, std::string_view text) {
  constexpr std::size_t kMostFacts = 100'000;
  if (!tables::is_missing(text) && texts_.size() < kMostFacts)
    texts_.try_emplace(tables::column_key(key), text::trimmed(text));
}

void RunFacts::add(std::string_view key, double number) {
  if (std::isfinite(number)) add(key, fmt::format("{}", number));
}

void RunFacts::replace(std::string_view key, double number) {
  texts_.erase(tables::column_key(key));
  add(key, number);
}

std::string RunFacts::text(Aliases keys) const {
  for (const std::string_view key : keys) {
    if (const auto found = texts_.find(key); found != texts_.end()) return found->second;
  }
  return {};
}

double RunFacts::number(Aliases keys) const {
  for (const std::string_view key : keys) {
    if (const auto number = tables::parse_number(text({key}))) return *number;
  }
  return kUnknown;
}

}  // namespace ranksweep::datasets
