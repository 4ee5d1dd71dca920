#include "report/report.hpp"

#include <fmt/core.h>

#include "support/errors.hpp"
#include "support/text.hpp"

namespace ranksweep {

std::string render_report(const Report& report, Format format) {
  if (format == Format::json) return to_json(report.json) + "\n";
  if (format == Format::csv) return render(report.csv, format);
  const bool markdown = format == Format::markdown;
  const auto line = [&](const std::string& text) { return (markdown ? markdown_text(text) : printable(text)) + "\n"; };
  std::vector<std::string> blocks;
  if (markdown) blocks.push_back("# " + line(report.title));
  std::string verdict;
  for (const std::string& sentence : report.verdict) verdict += line(sentence);
  if (!verdict.empty()) blocks.push_back(verdict);
  for (const ReportSection& section : report.sections) {
    std::string text;
    if (!section.title.empty()) text = markdown ? "## " + line(section.title) + "\n" : line(section.title);
    text += render(section.table, format);
    if (!section.remark.empty()) text += (markdown ? "\n" : "") + line(section.remark);
    blocks.push_back(text);
  }
  if (markdown && !report.notes.empty()) {
    std::string text = "## Warnings\n\n";
    for (const std::string& note : report.notes) text += "- " + line(note);
    blocks.push_back(text);
  }
  return joined(blocks, "\n");
}

void print_report(Report report, const Notes& notes, Format format) {
  constexpr std::size_t kMostFromReading = 12;
  for (std::size_t index = 0; index < std::min(notes.size(), kMostFromReading); ++index) warn(notes[index]);
  if (notes.size() > kMostFromReading) {
    warn(fmt::format("and {} more about the inputs, which --format json lists", notes.size() - kMostFromReading));
  }
  for (const std::string& note : report.notes) warn(note);
  report.notes.insert(report.notes.begin(), notes.begin(), notes.end());
  report.json.emplace_back("warnings", Value::Array(report.notes.begin(), report.notes.end()));
  print(render_report(report, format));
}

}  // namespace ranksweep
