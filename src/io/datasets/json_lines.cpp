#include <fmt/core.h>
#include <sys/stat.h>

#include <cmath>

#include "io/datasets/json_records.hpp"
#include "io/datasets/json_repair.hpp"
#include "io/text/text.hpp"

namespace ranksweep::datasets {

static_assert(simdjson::SIMDJSON_PADDING <= tables::kBlockPadding);

JsonRecords::JsonRecords(RowSource& source) : source_(source) {
  if (parser_.allocate(4096, kDeepestJson) != simdjson::SUCCESS) throw std::bad_alloc();
}

simdjson::error_code JsonRecords::parse(std::string_view text, simdjson::dom::element& value) {
  const simdjson::error_code error = parser_.parse(text.data(), text.size(), false).get(value);
  if (error == simdjson::SUCCESS || error == simdjson::DEPTH_ERROR) return error;
  const std::string repaired = repaired_json(text);
  return parser_.parse(repaired.data(), repaired.size(), true).get(value);
}

void JsonRecords::refuse(std::string_view text, simdjson::error_code error, std::size_t line) const {
  const std::string place = line > 0 ? fmt::format("{}:{}", source_.name, line) : source_.name;
  if (error == simdjson::DEPTH_ERROR) {
    throw text::InputError(fmt::format("{}: nested deeper than the limit of {} levels", place, kDeepestJson));
  }
  constexpr std::size_t kLongestExplained = std::size_t{16} << 20U;
  std::string fault = text.size() <= kLongestExplained ? json_fault(repaired_json(text)) : "";
  constexpr std::string_view kFirstLine = "line 1, ";
  if (const std::size_t at = fault.find(kFirstLine); line > 0 && at != std::string::npos) {
    fault.erase(at, kFirstLine.size());
  }
  throw text::InputError(
      fmt::format("{}: not valid JSON: {}", place, fault.empty() ? simdjson::error_message(error) : fault));
}

void JsonRecords::set_cell(std::size_t field, std::size_t row, simdjson::dom::element value) {
  if (value.is_number()) {
    source_.set(field, row, value.get_double().value_unsafe());
  } else if (value.is_string()) {
    source_.set(field, row, value.get_string().value_unsafe());
  } else if (value.is_bool()) {
    source_.set(field, row, std::string_view(value.get_bool().value_unsafe() ? "true" : "false"));
  } else if (!value.is_null()) {
    source_.set(field, row, std::string_view(value.is_array() ? "[a list]" : "{an object}"));
  }
}

void JsonRecords::add_facts(simdjson::dom::object object) {
  for (const auto [key, value] : object) {
    if (value.is_number()) source_.facts.add(key, value.get_double().value_unsafe());
    if (value.is_string()) source_.facts.add(key, value.get_string().value_unsafe());
    if (value.is_bool()) source_.facts.add(key, value.get_bool().value_unsafe() ? "true" : "false");
  }
  for (const auto [key, value] : object) {
    if (value.is_object()) add_facts(value.get_object().value_unsafe());
  }
}

bool JsonRecords::takes_run_marker(simdjson::dom::object record) {
  std::string_view type;
  if (record["type"].get(type) != simdjson::SUCCESS && record["event"].get(type) != simdjson::SUCCESS) return false;
  if (type == "run_start") {
    add_facts(record);
    if (++runs_ == 2) source_.notes.push_back(source_.name + ": it holds several runs, which are read as one");
    return true;
  }
  if (type != "time_elapsed") return type == "run_end";
  double seconds = kUnknown;
  std::string_view text;
  if (record["sec"].get(seconds) != simdjson::SUCCESS && record["sec"].get(text) == simdjson::SUCCESS) {
    seconds = tables::parse_number(text).value_or(kUnknown);
  }
  const double earlier = source_.facts.number({"wall_s"});
  source_.facts.replace("wall_s", seconds + (std::isnan(earlier) ? 0 : earlier));
  return true;
}

void JsonRecords::add_members(simdjson::dom::object object, const std::string& prefix) {
  std::size_t position = 0;
  for (const auto [key, value] : object) {
    if (value.is_object()) {
      add_members(value.get_object().value_unsafe(), fmt::format("{}{}_", prefix, key.substr(0, 200)));
      continue;
    }
    std::size_t field = 0;
    if (!prefix.empty()) {
      field = source_.field_named(prefix + std::string(key));
    } else {
      if (position == last_keys_.size()) last_keys_.emplace_back(key, source_.field_named(key));
      auto& last = last_keys_[position++];
      if (last.first != key) last = {std::string(key), source_.field_named(key)};
      field = last.second;
    }
    if (uses_ == nullptr || (field < uses_->size() && (*uses_)[field] != Use::none)) {
      set_cell(field, source_.rows() - 1, value);
    }
  }
}

void JsonRecords::add_record(simdjson::dom::element record, std::size_t line) {
  if (record.is_object() && takes_run_marker(record.get_object().value_unsafe())) return;
  source_.start_row(line);
  if (record.is_object()) {
    add_members(record.get_object().value_unsafe(), {});
  } else if (record.is_array()) {
    const simdjson::dom::array items = record.get_array().value_unsafe();
    std::size_t position = 0;
    for (const simdjson::dom::element item : items) {
      set_cell(source_.field_named(fmt::format("column_{}", ++position)), source_.rows() - 1, item);
    }
  } else {
    set_cell(source_.field_named("value"), source_.rows() - 1, record);
  }
}

namespace {

// The first block is read at once, to learn the columns, and the others are streamed.
class JsonLinesSource final : public RowSource {
 public:
  explicit JsonLinesSource(tables::TextSource text)
      : RowSource(text.name(), SourceKind::json_lines), text_(std::move(text)) {
    read_block();
    settle_kinds();
  }

  void scan(const std::vector<Use>& uses, const Visit& visit) override {
    records_.keep_only(uses);
    for (hand_over(uses, visit); !text_.is_last_block(); hand_over(uses, visit)) {
      text_.advance();
      read_block();
    }
    if (text_.cut_short()) notes.push_back(name + ": the gzip data stops early, so later rows are missing");
  }

  bool find_later_fields() override {
    struct stat status{};
    if (text_.is_last_block() || stat(name.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return false;
    JsonLinesSource whole{tables::TextSource(name)};
    whole.scan({}, [](tables::Batch& /*batch*/) {});
    const std::size_t known = fields.size();
    for (const tables::Field& field : whole.fields) {
      // Its kind is not known, and a column of text may be compared with anything.
      if (const std::size_t at = field_named(field.name); at >= known) fields[at].kind = tables::CellKind::text;
    }
    return fields.size() > known;
  }

 private:
  void read_block() {
    for (std::string_view rest = text_.block(); !rest.empty();) {
      const std::string_view line = tables::take_line(rest);
      ++line_;
      simdjson::dom::element record;
      const simdjson::error_code error = records_.parse(line, record);
      if (error == simdjson::SUCCESS) {
        records_.add_record(record, line_);
      } else if (error != simdjson::EMPTY) {
        const bool torn = text_.is_last_block() && text::trimmed(rest).empty() && error != simdjson::DEPTH_ERROR;
        if (!torn) records_.refuse(line, error, line_);
        notes.push_back(fmt::format("{}:{}: 1 torn last line is left out", name, line_));
      }
    }
  }

  tables::TextSource text_;
  JsonRecords records_{*this};
  std::size_t line_ = 0;
};

// A whole value on the first line, with more below it.
bool holds_json_lines(const tables::TextSource& text) {
  RowSource scratch(text.name(), SourceKind::json);
  JsonRecords records(scratch);
  simdjson::error_code error = simdjson::EMPTY;
  std::string_view rest = text.block();
  for (simdjson::dom::element value; error == simdjson::EMPTY && !rest.empty();) {
    error = records.parse(tables::take_line(rest), value);
  }
  return error == simdjson::SUCCESS && (!text.is_last_block() || !text::trimmed(repaired_json(rest)).empty());
}

}  // namespace

std::unique_ptr<Source> open_json_source(tables::TextSource text) {
  if (holds_json_lines(text)) return std::make_unique<JsonLinesSource>(std::move(text));
  return read_json_document(std::move(text));
}

}  // namespace ranksweep::datasets
