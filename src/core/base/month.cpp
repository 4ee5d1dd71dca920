#include "core/base/month.hpp"

#include <array>
#include <cctype>
#include <charconv>

namespace ranksweep::inline base {
namespace {

constexpr std::array<std::string_view, 12> kMonthNames{"january",   "february", "march",    "april",
                                                       "may",       "june",     "july",     "august",
                                                       "september", "october",  "november", "december"};
constexpr int kFirstYear = 2015;
constexpr int kLastYear = 2099;
constexpr std::string_view kAdvice = "is no month; write it as in 2026-04, or 'newest' or 'unknown'";

// Runs of digits or of letters, in lower case.
std::vector<std::string> date_parts(std::string_view text) {
  std::vector<std::string> parts;
  int last_kind = 0;
  for (const unsigned char letter : text) {
    const int kind = std::isdigit(letter) != 0 ? 1 : std::isalpha(letter) != 0 ? 2 : 0;
    if (kind != 0 && kind != last_kind) parts.emplace_back();
    if (kind != 0) parts.back() += static_cast<char>(std::tolower(letter));
    last_kind = kind;
  }
  return parts;
}

// -1 for a word.
int number_in(const std::string& part) {
  int number = -1;
  std::from_chars(part.data(), part.data() + part.size(), number);
  return number;
}

// From 1; 0 for anything else.
int month_named(const std::string& part) {
  for (std::size_t index = 0; part.size() >= 3 && index < kMonthNames.size(); ++index) {
    if (kMonthNames[index].starts_with(part)) return static_cast<int>(index) + 1;
  }
  return 0;
}

// It takes what spreadsheets make of 2026-04 too: 2026-04-01, Apr-26, April 2026, 04/2026 and 13/04/2026.
std::string_view read_month(std::string_view text, KeyValue& value) {
  const std::vector<std::string> parts = date_parts(text);
  value = KeyType<Month>::value_of({});
  if (parts == std::vector<std::string>{"newest"}) return "";
  if (parts == std::vector<std::string>{"unknown"}) {
    value = KeyType<Month>::value_of(Month::unknown());
    return "";
  }
  if (parts.size() < 2) return kAdvice;
  const bool year_leads = parts[0].size() == 4 && number_in(parts[0]) > 0;
  if (!year_leads && parts.size() > 3) return kAdvice;
  int year = number_in(year_leads ? parts[0] : parts.back());
  int month = 0;
  for (const std::string& part : parts) month = std::max(month, month_named(part));
  if (month > 0) {
    if (year >= 0 && year < 100) year += 2000;
  } else if (year_leads || parts.size() == 2) {
    month = number_in(parts[year_leads ? 1 : 0]);
    // As a number, 2025.10 loses its last digit.
    if (text.ends_with(".1") && parts.size() == 2) return "could be January or October; write it as in 2026-04";
  } else {
    const int least = std::min(number_in(parts[0]), number_in(parts[1]));
    const int most = std::max(number_in(parts[0]), number_in(parts[1]));
    if (least != most && most <= 12) return "could have its day or its month first; write it as in 2026-04";
    month = least;
  }
  if (year < kFirstYear || year > kLastYear || month < 1 || month > 12) return kAdvice;
  value = KeyType<Month>::value_of(Month::of(year, month));
  return "";
}

std::string write_month(const KeyValue& value) {
  const int count = KeyType<Month>::member_of(value).count;
  if (count == Month::kNewest) return "newest";
  if (count == Month::unknown().count) return "unknown";
  const int month = count % 12 + 1;
  return std::to_string(count / 12) + (month < 10 ? "-0" : "-") + std::to_string(month);
}

}  // namespace

constinit const TextForm kMonthForm{.read = read_month, .write = write_month, .example = "2026-04"};

}  // namespace ranksweep::inline base
