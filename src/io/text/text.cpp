#include "io/text/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <numeric>

#include "core/base/arithmetic.hpp"

namespace ranksweep::text {
namespace {

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t column = 1; column < row.size(); ++column) {
      const std::size_t replaced = diagonal + (letter == to[column - 1] ? 0 : 1);
      diagonal = row[column];
      row[column] = std::min({replaced, row[column] + 1, row[column - 1] + 1});
    }
  }
  return row.back();
}

// A choice that starts with what was typed, as "h100-sxm" does with "h100", counts as one edit away.
std::size_t typing_distance(std::string_view typed, std::string_view choice) {
  constexpr std::size_t kLongestCompared = 200;
  const std::string from = lower_case(typed.substr(0, kLongestCompared));
  const std::string to = lower_case(choice.substr(0, kLongestCompared));
  const std::size_t distance = edit_distance(from, to);
  return from.size() > 2 && to.starts_with(from) ? std::min<std::size_t>(distance, 1) : distance;
}

std::string three_digits(double value) {
  const double size = std::abs(value);
  return fmt::format("{:.{}f}", value, size >= 99.95 ? 0 : (size >= 9.995 ? 1 : 2));
}

}  // namespace

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return lower;
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kBlanks = " \t\r\n";
  const std::size_t first = text.find_first_not_of(kBlanks);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kBlanks) - first + 1);
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> pieces;
  for (std::size_t end = 0; (end = text.find(separator)) != std::string_view::npos; text.remove_prefix(end + 1)) {
    pieces.emplace_back(text.substr(0, end));
  }
  pieces.emplace_back(text);
  return pieces;
}

std::string joined(const std::vector<std::string>& words, std::string_view separator) {
  std::string text;
  for (std::size_t index = 0; index < words.size(); ++index) {
    if (index > 0) text += separator;
    text += words[index];
  }
  return text;
}

std::string printable(std::string_view text, bool keep_newlines) {
  std::string safe(text);
  for (char& letter : safe) {
    if (letter == '\n' && keep_newlines) continue;
    if (std::iscntrl(static_cast<unsigned char>(letter)) != 0) letter = letter == '\n' || letter == '\t' ? ' ' : '?';
  }
  return safe;
}

std::string shell_word(std::string_view text) {
  const auto plain = [](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
           std::string_view("_-+=.,/:@%").find(letter) != std::string_view::npos;
  };
  if (!text.empty() && std::ranges::all_of(text, plain)) return std::string(text);
  std::string quoted = "'";
  for (const char letter : text) quoted += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
  return quoted + "'";
}

std::string nearest(std::string_view typed, const std::vector<std::string>& choices) {
  const auto best =
      std::ranges::min_element(choices, {}, [&](const std::string& choice) { return typing_distance(typed, choice); });
  return best == choices.end() ? std::string() : *best;
}

std::string suggestion(std::string_view typed, const std::vector<std::string>& choices) {
  constexpr std::size_t kFew = 8;
  constexpr std::size_t kMostListed = 60;
  if (choices.empty()) return "there is nothing to choose from";
  const std::string best = nearest(typed, choices);
  const bool close = typing_distance(typed, best) <= std::max<std::size_t>(2, typed.size() / 2);
  if (close && choices.size() > kFew) return fmt::format("did you mean '{}'?", best);
  const std::size_t listed = std::min(choices.size(), kMostListed);
  const std::string list = joined({choices.begin(), choices.begin() + static_cast<std::ptrdiff_t>(listed)}) +
                           (listed < choices.size() ? ", ..." : "");
  if (close) return fmt::format("did you mean '{}'? The choices are {}", best, list);
  return fmt::format("the choices are {}", list);
}

std::string with_commas(std::int64_t count) {
  std::string digits = std::to_string(count);
  const std::size_t sign = count < 0 ? 1 : 0;
  for (std::size_t end = digits.size(); end > sign + 3; end -= 3) digits.insert(end - 3, 1, ',');
  return digits;
}

std::string counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", with_commas(count), noun, count == 1 ? "" : "s");
}

std::string human_bytes(double bytes) {
  constexpr std::array kUnits{"B", "KiB", "MiB", "GiB", "TiB", "PiB"};
  std::size_t unit = 0;
  for (; std::abs(bytes) >= 1024 && unit + 1 < kUnits.size(); ++unit) bytes /= 1024;
  return unit == 0 ? fmt::format("{:.0f} B", bytes) : fmt::format("{} {}", three_digits(bytes), kUnits[unit]);
}

std::string human_seconds(double seconds) {
  const double size = std::abs(seconds);
  if (size == 0) return "0 s";
  if (size < 1e-3) return three_digits(seconds * 1e6) + " us";
  if (size < 1) return three_digits(seconds * 1e3) + " ms";
  if (size < 600) return three_digits(seconds) + " s";
  if (size < 2 * kHour) return three_digits(seconds / 60) + " min";
  if (size < 2 * kDay) return three_digits(seconds / kHour) + " h";
  return three_digits(seconds / kDay) + " days";
}

std::string human_count(double count) {
  constexpr std::array kUnits{"", "k", "M", "B", "T"};
  std::size_t unit = 0;
  for (; std::abs(count) >= 999.5 && unit + 1 < kUnits.size(); ++unit) count /= 1000;
  return unit == 0 && count == std::floor(count) ? fmt::format("{:.0f}", count) : three_digits(count) + kUnits[unit];
}

}  // namespace ranksweep::text
