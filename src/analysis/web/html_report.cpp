#include "analysis/web/html_report.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/web/page.hpp"
#include "analysis/web/page_values.hpp"
#include "analysis/web/views.hpp"
#include "io/datasets/input_files.hpp"
#include "io/store/stored_scenario.hpp"
#include "io/text/errors.hpp"
#include "io/text/text.hpp"

namespace ranksweep::web {
namespace {

std::string label_of(const std::string& input) {
  auto [name, path] = datasets::named_path_of(input);
  if (!name.empty()) return name;
  while (path.size() > 1 && path.back() == '/') path.pop_back();
  return path.substr(path.rfind('/') + 1);
}

std::string default_title(const std::vector<std::string>& inputs) {
  const std::string first = label_of(inputs.front());
  return inputs.size() == 1 ? first : fmt::format("{} and {} more", first, inputs.size() - 1);
}

// With these options a result file is a source of measurements like any other.
bool asks_for_statistics(const HtmlOptions& options) {
  return options.show != "auto" || !options.input.column.empty() || !options.input.group_by.empty() ||
         !options.baselines.inputs.empty();
}

void refuse_where(const std::string& path, const HtmlOptions& options) {
  if (options.input.where.empty()) return;
  throw text::InputError(
      fmt::format("{}: --where applies to sweeps and measurements; leave it out, or give --column for the "
                  "statistics of the rows that it keeps",
                  path));
}

format::Value::Object result_file_view(const std::string& path, const HtmlOptions& options, datasets::Notes& notes) {
  const store::ResultFile file(path);
  if (file.kind() == store::FileKind::trace) refuse_where(path, options);
  format::Value::Object view =
      file.kind() == store::FileKind::sweep ? sweep_view(file, options, notes) : trace_view(file, options);
  view.emplace_back("spec", file.text("spec").value_or(""));
  return view;
}

void check_html_options(const HtmlOptions& options) {
  constexpr std::int64_t kMostBins = 1000;
  if (options.bins > kMostBins) {
    throw text::InputError(fmt::format("--bins is {}; a chart can show 1 to {}", options.bins, kMostBins));
  }
}

}  // namespace

std::vector<std::string> html_subjects() { return {"auto", "distributions", "fairness", "per-core"}; }

std::string html_report(const HtmlOptions& options, const std::string& command) {
  Assets assets = report_assets();
  if (!assets.contains("chart-library")) {
    throw text::RunError(
        "this build has no chart library; install libjs-chart.js (tools/setup pages), and build again");
  }
  check_html_options(options);

  datasets::Notes found;
  format::Value::Array views;
  std::vector<std::string> measured;
  for (const std::string& input : options.inputs) {
    const std::string path = datasets::named_path_of(input).path;
    const bool is_result = datasets::is_result_file(path);
    if (asks_for_statistics(options) || !(is_result || is_validation_result(path))) {
      measured.push_back(input);
      continue;
    }
    if (!is_result) refuse_where(path, options);
    format::Value::Object view = is_result ? result_file_view(path, options, found) : validation_view(path, found);
    if (is_result) {
      if (const store::ResultFile file(path); store::has_fabric(file)) views.emplace_back(fabric_view(file, options));
    }
    view.emplace_back("name", label_of(input));
    views.emplace_back(std::move(view));
  }
  if (!measured.empty()) {
    for (format::Value& view : measured_views(measured, options, found)) views.push_back(std::move(view));
  }

  datasets::Notes notes;  // Inputs that are read for several views repeat theirs.
  for (const std::string& note : found) {
    if (std::ranges::find(notes, note) != notes.end()) continue;
    notes.push_back(note);
    text::warn(note);
  }

  Page page{.title = options.title.empty() ? default_title(options.inputs) : options.title,
            .styles = {"pages/page.css"},
            .script = "pages/report.js",
            .library = assets.at("chart-library")};
  page.data.emplace_back("command", command);
  page.data.emplace_back("inputs", array_value(options.inputs));
  page.data.emplace_back("baselines", array_value(options.baselines.inputs));
  page.data.emplace_back("notes", array_value(notes));
  page.data.emplace_back("licence", assets["chart-licence"]);
  page.data.emplace_back("views", std::move(views));
  return html_of(std::move(page), assets);
}

}  // namespace ranksweep::web
