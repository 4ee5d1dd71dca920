// Turns JSON values into rows. Only the two JSON readers include this, since simdjson is slow to compile.
#pragma once

#include <simdjson.h>

#include "io/datasets/row_source.hpp"

namespace ranksweep::datasets {

inline constexpr std::size_t kDeepestJson = 64;

class JsonRecords {
 public:
  explicit JsonRecords(RowSource& source);

  // Parses `text`, after which kBlockPadding bytes must be readable, and forgives what `repaired_json` does.
  // The value lasts until the next call.
  simdjson::error_code parse(std::string_view text, simdjson::dom::element& value);
  // Throws InputError for a text that `parse` refused. `line` is 0 for a whole document.
  [[noreturn]] void refuse(std::string_view text, simdjson::error_code error, std::size_t line) const;

  // Adds a row, or takes facts from a record that marks the start or end of a run.
  void add_record(simdjson::dom::element record, std::size_t line);
  void set_cell(std::size_t field, std::size_t row, simdjson::dom::element value);
  // Every scalar becomes a fact under its own key, the outermost first.
  void add_facts(simdjson::dom::object object);

  // From now on only the fields in use are kept.
  void keep_only(const std::vector<Use>& uses) { uses_ = &uses; }

 private:
  bool takes_run_marker(simdjson::dom::object record);
  void add_members(simdjson::dom::object object, const std::string& prefix);

  RowSource& source_;
  simdjson::dom::parser parser_;
  const std::vector<Use>* uses_ = nullptr;
  // Records mostly repeat their keys in one order, so each position remembers its last.
  std::vector<std::pair<std::string, std::size_t>> last_keys_;
  int runs_ = 0;
};

// Reads all that is left of `text` as one JSON value.
std::unique_ptr<Source> read_json_document(tables::TextSource text);

}  // namespace ranksweep::datasets
