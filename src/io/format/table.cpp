#include "io/format/table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstdio>
#include <cstring>

#include "io/text/errors.hpp"
#include "io/text/host.hpp"
#include "io/text/text.hpp"

namespace ranksweep::format {
namespace {

using TextRow = std::vector<std::string>;

bool is_number(const Value& value) {
  return std::holds_alternative<double>(value.data) || std::holds_alternative<std::int64_t>(value.data);
}

std::string styled(double number, Style style) {
  switch (style) {
    case Style::percent: return fmt::format("{:.1f}%", 100 * number);
    case Style::signed_percent: return fmt::format("{:+.1f}%", 100 * number);
    case Style::seconds: return text::human_seconds(number);
    case Style::bytes: return text::human_bytes(number);
    case Style::count: return text::human_count(number);
    case Style::commas:
      return std::abs(number) < 1e18 ? text::with_commas(std::llround(number)) : fmt::format("{:g}", number);
    case Style::one_decimal: return fmt::format("{:.1f}", number);
    case Style::two_decimals: return fmt::format("{:.2f}", number);
    case Style::plain: break;
  }
  const double size = std::abs(number);
  return size >= 1e4 && size < 1e15 ? fmt::format("{:.0f}", number) : fmt::format("{:.4g}", number);
}

// Counts code points, which is the width of all but East Asian text.
std::size_t width_of(std::string_view text) {
  return std::ranges::count_if(text, [](char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) != 0x80U; });
}

std::string render_csv(const Table& table) {
  TextRow fields;
  for (const TableColumn& column : table.columns) fields.push_back(csv_field(column.key));
  std::string text = text::joined(fields, ",") + "\n";
  for (const auto& row : table.rows) {
    std::ranges::transform(row, fields.begin(), csv_field);
    text += text::joined(fields, ",") + "\n";
  }
  return text;
}

std::vector<TextRow> displayed_lines(const Table& table, bool markdown) {
  const auto escaped = [&](const std::string& text) { return markdown ? markdown_text(text) : text::printable(text); };
  std::vector<TextRow> lines(1);
  for (const TableColumn& column : table.columns) {
    lines[0].push_back(escaped(column.heading.empty() ? column.key : column.heading));
  }
  for (const auto& row : table.rows) {
    TextRow& line = lines.emplace_back();
    for (std::size_t column = 0; column < row.size(); ++column) {
      line.push_back(escaped(display(row[column], table.columns[column].style)));
    }
  }
  return lines;
}

std::string render_aligned(const Table& table, bool markdown) {
  std::vector<TextRow> lines = displayed_lines(table, markdown);
  TextRow rule;
  for (std::size_t column = 0; column < table.columns.size(); ++column) {
    const bool numeric = std::ranges::any_of(table.rows, [&](const auto& row) { return is_number(row[column]); });
    std::size_t width = markdown ? 3 : 1;
    for (const TextRow& line : lines) width = std::max(width, width_of(line[column]));
    for (TextRow& line : lines) {
      line[column].insert(numeric ? 0 : line[column].size(), width - width_of(line[column]), ' ');
    }
    rule.push_back(std::string(width - 1, '-') + (markdown && numeric ? ':' : '-'));
  }
  lines.insert(lines.begin() + 1, rule);

  std::string text;
  for (const TextRow& line : lines) {
    text += markdown ? fmt::format("| {} |", text::joined(line, " | ")) : text::joined(line, "  ");
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

}  // namespace

Value to_value(const Table& table) {
  Value::Array objects;
  for (const auto& row : table.rows) {
    Value::Object members;
    members.reserve(row.size());
    for (std::size_t column = 0; column < row.size(); ++column) {
      members.emplace_back(table.columns[column].key, row[column]);
    }
    objects.emplace_back(std::move(members));
  }
  return objects;
}

std::string render(const Table& table, Format format) {
  for (const auto& row : table.rows) {
    if (row.size() != table.columns.size()) throw std::logic_error("a table's row does not match its columns");
  }
  if (format == Format::json) return to_json(to_value(table)) + "\n";
  if (format == Format::csv) return render_csv(table);
  return render_aligned(table, format == Format::markdown);
}

std::string display(const Value& value, Style style) {
  if (const auto* text = std::get_if<std::string>(&value.data)) return *text;
  if (const auto* flag = std::get_if<bool>(&value.data)) return *flag ? "yes" : "no";
  if (const auto* number = std::get_if<double>(&value.data)) return styled(*number, style);
  if (const auto* whole = std::get_if<std::int64_t>(&value.data)) {
    return style == Style::plain ? std::to_string(*whole) : styled(static_cast<double>(*whole), style);
  }
  return value.is_null() ? "-" : to_json(value, false);
}

std::string csv_field(const Value& value) {
  if (value.is_null()) return {};
  if (const auto* flag = std::get_if<bool>(&value.data)) return *flag ? "true" : "false";
  if (const auto* number = std::get_if<double>(&value.data)) return fmt::format("{}", *number);
  if (const auto* whole = std::get_if<std::int64_t>(&value.data)) return std::to_string(*whole);

  std::string text = display(value);
  const std::size_t first = text.find_first_not_of(' ');
  if (first != std::string::npos && std::string_view("=+-@\t\r").find(text[first]) != std::string_view::npos) {
    text.insert(0, 1, '\'');
  }
  if (text.find_first_of(",;\"\t\r\n") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char letter : text) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

std::string markdown_text(std::string_view text) {
  const std::string safe = text::printable(text);
  const auto inside_word = [&](std::size_t at) {
    return at > 0 && at + 1 < safe.size() && std::isalnum(static_cast<unsigned char>(safe[at - 1])) != 0 &&
           std::isalnum(static_cast<unsigned char>(safe[at + 1])) != 0;
  };
  std::string escaped;
  for (std::size_t at = 0; at < safe.size(); ++at) {
    const char letter = safe[at];
    if (letter == '<' || letter == '>' || letter == '&') {
      escaped += letter == '<' ? "&lt;" : (letter == '>' ? "&gt;" : "&amp;");
      continue;
    }
    const bool markup = std::string_view("\\`*[]|~").find(letter) != std::string_view::npos;
    if (markup || (letter == '_' && !inside_word(at))) escaped += '\\';
    escaped += letter;
  }
  return escaped;
}

std::string bar(double share, int width) {
  constexpr std::array kEighths{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
  const long eighths = share > 0 ? std::lround(std::min(share, 1.0) * width * 8) : 0;
  std::string text;
  for (long full = 0; full < eighths / 8; ++full) text += "█";
  return text + kEighths[eighths % 8];
}

void print(std::string_view text) {
  if (text::Host* host = text::current_host()) return host->print(text);
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    if (errno == EPIPE) throw text::RunError("");  // A reader such as `head` has had enough, which needs no message.
    throw text::RunError(fmt::format("cannot write to standard output: {}", std::strerror(errno)));
  }
}

}  // namespace ranksweep::format
