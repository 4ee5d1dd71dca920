#include "analysis/reports/report.hpp"

#include <fmt/core.h>

#include "io/text/errors.hpp"
#include "io/text/text.hpp"

namespace ranksweep::reports {

std::string render_report(const Report& report, format::Format format) {
  if (format == format::Format::json) return format::to_json(report.json) + "\n";
  if (format == format::Format::csv) return format::render(report.csv, format);
  const bool markdown = format == format::Format::markdown;
  const auto line = [&](const std::string& text) {
    return (markdown ? format::markdown_text(text) : text::printable(text)) + "\n";
  };
  std::vector<std::string> blocks;
  if (markdown) blocks.push_back("# " + line(report.title));
  std::string verdict;
  for (const std::string& sentence : report.verdict) verdict += line(sentence);
  if (!verdict.empty()) blocks.push_back(verdict);
  for (const ReportSection& section : report.sections) {
    std::string text;
    if (!section.title.empty()) text = markdown ? "## " + line(section.title) + "\n" : line(section.title);
    text += format::render(section.table, format);
    if (!section.remark.empty()) text += (markdown ? "\n" : "") + line(section.remark);
    blocks.push_back(text);
  }
  if (markdown && !report.notes.empty()) {
    std::string text = "## Warnings\n\n";
    for (const std::string& note : report.notes) text += "- " + line(note);
    blocks.push_back(text);
  }
  return text::joined(blocks, "\n");
}

void print_report(Report report, const datasets::Notes& notes, format::Format format) {
  constexpr std::size_t kMostFromReading = 12;
  for (std::size_t index = 0; index < std::min(notes.size(), kMostFromReading); ++index) text::warn(notes[index]);
  if (notes.size() > kMostFromReading) {
    text::warn(fmt::format("and {} more about the inputs, which --format json lists", notes.size() - kMostFromReading));
  }
  for (const std::string& note : report.notes) text::warn(note);
  report.notes.insert(report.notes.begin(), notes.begin(), notes.end());
  report.json.emplace_back("warnings", format::Value::Array(report.notes.begin(), report.notes.end()));
  format::print(render_report(report, format));
}

}  // namespace ranksweep::reports
