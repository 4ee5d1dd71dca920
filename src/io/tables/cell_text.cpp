#include "io/tables/cell_text.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "io/text/text.hpp"

namespace ranksweep::tables {
namespace {

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

void replace_all(std::string& text, std::string_view from, std::string_view to) {
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
}

std::optional<double> plain_number(std::string_view text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(number)) return std::nullopt;
  return number;
}

// "1,234" or "-12.345": one to three digits with no leading zero, a mark, and three digits.
bool reads_two_ways(std::string_view text) {
  if (text.starts_with('-') || text.starts_with('+')) text.remove_prefix(1);
  if (text.size() < 5 || text.size() > 7 || text[0] == '0') return false;
  const char mark = text[text.size() - 4];
  return (mark == ',' || mark == '.') && std::ranges::count_if(text, is_digit) + 1 == std::ssize(text);
}

// Reads `text` with `decimal` as its mark. Any other separator must stand between groups of three digits.
std::optional<double> number_with_mark(std::string_view cell, char decimal) {
  constexpr std::size_t kLongestNumber = 400;
  if (cell.size() > kLongestNumber) return std::nullopt;
  std::string text(text::trimmed(cell));
  replace_all(text, "\u2212", "-");
  for (const std::string_view blank : {"\u00A0", "\u202F", "\u2009", "'", "_"}) replace_all(text, blank, " ");
  text = std::string(text::trimmed(text));
  if (text.starts_with('+') && !text.starts_with("+-")) text.erase(0, 1);

  const std::size_t first = text.starts_with('-') ? 1 : 0;
  const std::size_t whole_end = std::min(text.find_first_of(std::string{decimal, 'e', 'E'}), text.size());
  std::string plain = text.substr(0, first);
  std::size_t digits = 0;
  bool grouped = false;
  for (std::size_t at = first; at < whole_end; ++at) {
    if (is_digit(text[at])) {
      plain += text[at];
      ++digits;
      continue;
    }
    const bool separates = text[at] == ' ' || text[at] == ',' || text[at] == '.';
    if (!separates || text[first] == '0' || (grouped ? digits != 3 : digits < 1 || digits > 3)) return std::nullopt;
    grouped = true;
    digits = 0;
  }
  if (grouped && digits != 3) return std::nullopt;
  if (whole_end < text.size() && text[whole_end] == decimal) text[whole_end] = '.';
  return plain_number(plain + text.substr(whole_end));
}

}  // namespace

std::string column_key(std::string_view name) {
  std::string text = text::lower_case(name);
  replace_all(text, "\u00B5", "u");
  replace_all(text, "\u03BC", "u");
  replace_all(text, "\u00A0", " ");
  replace_all(text, "\uFEFF", "");
  replace_all(text, "/", " per ");
  std::string key;
  for (const char letter : text) {
    if (is_digit(letter) || (letter >= 'a' && letter <= 'z') || static_cast<unsigned char>(letter) >= 0x80) {
      key += letter;
    } else if (!key.empty() && key.back() != '_') {
      key += '_';
    }
  }
  if (key.ends_with('_')) key.pop_back();
  return key;
}

bool same_column(std::string_view left, std::string_view right) {
  const auto squeezed = [](std::string_view name) {
    std::string key = column_key(name);
    std::erase(key, '_');
    return key;
  };
  return left == right || squeezed(left) == squeezed(right);
}

std::string unit_of_key(std::string_view key) {
  if (key.ends_with("tokens_per_s")) return "tokens/s";
  if (key.find("_per_s") != std::string_view::npos && !key.ends_with("_ms")) return {};
  const std::string_view last = key.substr(key.rfind('_') + 1);
  if (last == "s" || last == "sec" || last == "secs" || last == "seconds") return "s";
  for (const std::string_view unit : {"ms", "us", "ns", "bytes", "GiB", "GB", "MiB", "MB"}) {
    if (last == text::lower_case(unit)) return std::string(unit);
  }
  return {};
}

std::optional<double> seconds_in(std::string_view unit) {
  if (unit == "s") return 1;
  if (unit == "ms") return 1e-3;
  if (unit == "us") return 1e-6;
  if (unit == "ns") return 1e-9;
  return std::nullopt;
}

bool is_missing(std::string_view cell) {
  constexpr std::array<std::string_view, 23> kSpellings{
      "",        "-",       "--",    "?",     "na",     "n/a",      "n.a.",      "<na>",
      "nan",     "-nan",    "null",  "inf",   "-inf",   "infinity", "-infinity", "#n/a",
      "#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!",   "+inf"};
  const std::string_view text = text::trimmed(cell);
  return text.size() < 10 && std::ranges::find(kSpellings, text::lower_case(text)) != kSpellings.end();
}

std::optional<bool> parse_flag(std::string_view cell) {
  const std::string word = text::lower_case(text::trimmed(cell));
  if (word == "true" || word == "yes" || word == "on") return true;
  if (word == "false" || word == "no" || word == "off") return false;
  return std::nullopt;
}

std::optional<double> parse_number(std::string_view cell, DecimalMark mark) {
  if (mark != DecimalMark::comma) {
    if (const auto number = plain_number(cell)) return number;
  }
  if (std::ranges::none_of(cell, is_digit)) return std::nullopt;
  cell = text::trimmed(cell);
  if (mark == DecimalMark::unknown && reads_two_ways(cell) && cell.find(',') != std::string_view::npos) {
    return std::nullopt;
  }
  const bool comma = mark == DecimalMark::comma;
  const auto number = number_with_mark(cell, comma ? ',' : '.');
  return number ? number : number_with_mark(cell, comma ? '.' : ',');
}

std::optional<double> parse_count(std::string_view text) {
  if (const auto number = parse_number(text)) return number;
  const auto number = text.empty() ? std::nullopt : parse_number(text.substr(0, text.size() - 1));
  if (!number) return std::nullopt;
  switch (text.back()) {
    case '%': return *number / 100;
    case 'k': return *number * 1e3;
    case 'M': return *number * 1e6;
    case 'b':
    case 'B': return *number * 1e9;
    case 'T': return *number * 1e12;
    default: return std::nullopt;
  }
}

DecimalMark mark_shown_by(std::string_view cell) {
  if (cell.find_first_of(".,") == std::string_view::npos) return DecimalMark::unknown;
  const bool point = number_with_mark(cell, '.').has_value();
  const bool comma = number_with_mark(cell, ',').has_value();
  if (point == comma) return DecimalMark::unknown;
  return point ? DecimalMark::point : DecimalMark::comma;
}

std::string why_not_a_number(std::string_view cell) {
  if (reads_two_ways(text::trimmed(cell))) {
    return quoted_excerpt(cell) + " may have a decimal comma or a comma between thousands, and nothing else in the " +
           "file says which";
  }
  return quoted_excerpt(cell) + " is not a number";
}

std::string quoted_excerpt(std::string_view text) {
  constexpr std::size_t kLongest = 60;
  return "'" + text::printable(text.substr(0, kLongest)) + (text.size() > kLongest ? "...'" : "'");
}

}  // namespace ranksweep::tables
