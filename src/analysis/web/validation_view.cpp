#include <fmt/core.h>
#include <simdjson.h>
#include <sys/stat.h>

#include "analysis/web/views.hpp"
#include "io/tables/text_table.hpp"
#include "io/text/errors.hpp"
#include "io/text/text.hpp"

namespace ranksweep::web {
namespace {

constexpr std::array<std::string_view, 5> kRunTexts{"id", "source", "device", "stack", "problem"};
constexpr std::array<std::string_view, 6> kRunFigures{"predicted_step_time_s",    "measured_step_time_s",
                                                      "step_time_error",          "predicted_peak_memory_gib",
                                                      "measured_peak_memory_gib", "memory_error"};

format::Value::Array runs_of_csv(tables::TextSource source, datasets::Notes& notes) {
  const tables::TextTable table = tables::read_text_table(std::move(source));
  notes.insert(notes.end(), table.notes.begin(), table.notes.end());
  if (table.find("measured_step_time_s") && !table.find("step_time_error")) {
    throw text::InputError(fmt::format(
        "{}: it has no column step_time_error; give what `ranksweep validate --format csv` prints", table.name));
  }
  format::Value::Array runs;
  for (const tables::TextTableRow& row : table.rows) {
    format::Value::Object run;
    for (const std::string_view key : kRunTexts) {
      const auto column = table.find(key);
      run.emplace_back(key, column ? row.cells[*column] : "");
    }
    for (const std::string_view key : kRunFigures) {
      const auto column = table.find(key);
      run.emplace_back(key, column ? table.number(row, *column).value_or(kUnknown) : kUnknown);
    }
    runs.emplace_back(std::move(run));
  }
  return runs;
}

format::Value::Array runs_of_json(tables::TextSource& source) {
  source.take_rest();
  simdjson::dom::parser parser;
  simdjson::dom::array listed;
  if (const auto error = parser.parse(source.block().data(), source.block().size())["runs"].get(listed)) {
    throw text::InputError(
        fmt::format("{}: not what `ranksweep validate --format json` prints, an object with an array "
                    "\"runs\": {}",
                    source.name(), simdjson::error_message(error)));
  }
  format::Value::Array runs;
  for (const simdjson::dom::element item : listed) {
    format::Value::Object run;
    for (const std::string_view key : kRunTexts) {
      std::string_view text;
      run.emplace_back(key, item[key].get(text) == simdjson::SUCCESS ? text : "");
    }
    for (const std::string_view key : kRunFigures) {
      double figure = kUnknown;
      simdjson::dom::element cell;
      if (item[key].get(cell) == simdjson::SUCCESS && !cell.is_null() && cell.get(figure) != simdjson::SUCCESS) {
        throw text::InputError(fmt::format("{}: run {}: {} is not a number", source.name(), runs.size() + 1, key));
      }
      run.emplace_back(key, figure);
    }
    runs.emplace_back(std::move(run));
  }
  return runs;
}

}  // namespace

bool is_validation_result(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0) return false;
  // A spreadsheet may have respelled the heading.
  constexpr std::size_t kHeadBytes = 65536;
  std::string letters = text::lower_case(tables::TextSource(path).block().substr(0, kHeadBytes));
  std::erase_if(letters, [](char letter) { return letter < 'a' || letter > 'z'; });
  return letters.find("predictedsteptimes") != std::string::npos;
}

format::Value::Object validation_view(const std::string& path, datasets::Notes& notes) {
  tables::TextSource source(path);
  const std::string_view text = source.block();
  const bool is_json = text[text.find_first_not_of(" \t\n")] == '{';
  return {{"view", "validation"}, {"runs", is_json ? runs_of_json(source) : runs_of_csv(std::move(source), notes)}};
}

}  // namespace ranksweep::web
