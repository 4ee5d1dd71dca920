#include <algorithm>

#include "io/datasets/json_records.hpp"

namespace ranksweep::datasets {
namespace {

using JsonElement = simdjson::dom::element;

struct JsonList {
  std::string key;
  std::vector<JsonElement> items;

  bool holds_records() const { return items[0].is_object() || items[0].is_array(); }
};

// pandas writes a column as an object with the keys "0", "1" and so on.
std::vector<JsonElement> items_of(JsonElement value) {
  std::vector<JsonElement> items;
  if (value.is_array()) {
    const simdjson::dom::array array = value.get_array().value_unsafe();
    for (const JsonElement item : array) items.push_back(item);
  } else if (value.is_object()) {
    const simdjson::dom::object object = value.get_object().value_unsafe();
    for (const auto [key, item] : object) {
      if (key != std::to_string(items.size())) return {};
      items.push_back(item);
    }
  }
  return items;
}

void find_lists(simdjson::dom::object object, const std::string& prefix, std::vector<JsonList>& lists) {
  for (const auto [key, value] : object) {
    // Benchmark files give their step times in seconds, under either name.
    const bool step_times = key == "step_times" || key == "raw_step_times";
    JsonList list{step_times ? "step_time_s" : prefix + std::string(key.substr(0, 200)), items_of(value)};
    if (!list.items.empty()) {
      lists.push_back(std::move(list));
    } else if (value.is_object()) {
      find_lists(value.get_object().value_unsafe(), list.key + "_", lists);
    }
  }
}

// The longest list gives the rows: its records, or else every list of scalars side by side.
void read_lists(const std::vector<JsonList>& lists, RowSource& source, JsonRecords& records) {
  const JsonList& longest = *std::ranges::max_element(
      lists, {}, [](const JsonList& list) { return std::pair(list.key == "step_time_s", list.items.size()); });
  if (longest.holds_records()) {
    for (const JsonElement record : longest.items) records.add_record(record, 0);
    if (std::ranges::count_if(lists, &JsonList::holds_records) > 1) {
      source.notes.push_back(source.name + ": of its lists of records only the longest, " +
                             tables::quoted_excerpt(longest.key) + ", is read");
    }
    return;
  }
  for (const JsonList& list : lists) {
    if (list.holds_records()) continue;
    const std::size_t field = source.field_named(list.key);
    while (source.rows() < list.items.size()) source.start_row(0);
    for (std::size_t row = 0; row < list.items.size(); ++row) records.set_cell(field, row, list.items[row]);
  }
}

// The state of the Hugging Face Trainer times only the whole run.
void add_trainer_mean(const std::vector<JsonList>& lists, RowSource& source) {
  const auto history = std::ranges::find(lists, "log_history", &JsonList::key);
  const double steps = source.facts.number({"global_step"});
  double seconds = 0;
  if (history == lists.end() || !(steps > 0) ||
      history->items.back()["train_runtime"].get(seconds) != simdjson::SUCCESS)
    return;
  for (std::size_t row = 0; row < source.rows(); ++row)
    source.set(source.field_named("step_time_s"), row, seconds / steps);
  source.facts.add("only_the_mean", "true");
  source.facts.add("total_steps", steps);
  source.facts.add("total_time_seconds", seconds);
  source.notes.push_back(source.name +
                         ": its step time is train_runtime / global_step, which counts evaluations too, "
                         "and is too short for a run that was resumed");
}

}  // namespace

std::unique_ptr<Source> read_json_document(tables::TextSource text) {
  auto source = std::make_unique<RowSource>(text.name(), SourceKind::json);
  JsonRecords records(*source);
  text.take_rest();
  JsonElement root;
  if (const auto error = records.parse(text.block(), root)) records.refuse(text.block(), error, 0);

  std::vector<JsonList> lists;
  if (root.is_object()) {
    records.add_facts(root.get_object().value_unsafe());
    find_lists(root.get_object().value_unsafe(), "", lists);
  } else if (root.is_array()) {
    for (const JsonElement record : items_of(root)) records.add_record(record, 0);
  }
  const double stored_mean = source->facts.number({"avg_step_time_seconds"});
  if (stored_mean > 0 && std::ranges::find(lists, "step_time_s", &JsonList::key) == lists.end()) {
    source->start_row(0);
    source->set(source->field_named("step_time_s"), 0, stored_mean);
    source->facts.add("only_the_mean", "true");
    source->notes.push_back(source->name + ": it holds no step times, so its stored mean is taken on trust");
  } else if (!lists.empty()) {
    read_lists(lists, *source, records);
    add_trainer_mean(lists, *source);
  } else if (!root.is_array()) {
    records.add_record(root, 0);
  }
  source->settle_kinds();
  return source;
}

}  // namespace ranksweep::datasets
