#include <fmt/core.h>
#include <simdjson.h>
#include <sys/stat.h>

#include "pages/views.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"
#include "tabular/text_table.hpp"

namespace ranksweep {
namespace {

constexpr std::array<std::string_view, 5> kRunTexts{"id", "source", "device", "stack", "problem"};
constexpr std::array<std::string_view, 6> kRunFigures{"predicted_step_time_s",    "measured_step_time_s",
                                                      "step_time_error",          "predicted_peak_memory_gib",
                                                      "measured_peak_memory_gib", "memory_error"};

Value::Array runs_of_csv(TextSource source, Notes& notes) {
  const TextTable table = read_text_table(std::move(source));
  notes.insert(notes.end(), table.notes.begin(), table.notes.end());
  if (table.find("measured_step_time_s") && !table.find("step_time_error")) {
    throw InputError(fmt::format(
        "{}: it has no column step_time_error; give what `ranksweep validate --format csv` prints", table.name));
  }
  Value::Array runs;
  for (const TextTableRow& row : table.rows) {
    Value::Object run;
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

Value::Array runs_of_json(TextSource& source) {
  source.take_rest();
  simdjson::dom::parser parser;
  simdjson::dom::array listed;
  if (const auto error = parser.parse(source.block().data(), source.block().size())["runs"].get(listed)) {
    throw InputError(
        fmt::format("{}: not what `ranksweep validate --format json` prints, an object with an array "
                    "\"runs\": {}",
                    source.name(), simdjson::error_message(error)));
  }
  Value::Array runs;
  for (const simdjson::dom::element item : listed) {
    Value::Object run;
    for (const std::string_view key : kRunTexts) {
      std::string_view text;
      run.emplace_back(key, item[key].get(text) == simdjson::SUCCESS ? text : "");
    }
    for (const std::string_view key : kRunFigures) {
      double figure = kUnknown;
      simdjson::dom::element cell;
      if (item[key].get(cell) == simdjson::SUCCESS && !cell.is_null() && cell.get(figure) != simdjson::SUCCESS) {
        throw InputError(fmt::format("{}: run {}: {} is not a number", source.name(), runs.size() + 1, key));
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
  std::string letters = lower_case(TextSource(path).block().substr(0, kHeadBytes));
  std::erase_if(letters, [](char letter) { return letter < 'a' || letter > 'z'; });
  return letters.find("predictedsteptimes") != std::string::npos;
}

Value::Object validation_view(const std::string& path, Notes& notes) {
  TextSource source(path);
  const std::string_view text = source.block();
  const bool is_json = text[text.find_first_not_of(" \t\n")] == '{';
  return {{"view", "validation"}, {"runs", is_json ? runs_of_json(source) : runs_of_csv(std::move(source), notes)}};
}

}  // namespace ranksweep
