#include "io/spec/key.hpp"

#include <fmt/core.h>

#include <set>

#include "io/tables/cell_text.hpp"
#include "io/text/text.hpp"

namespace ranksweep::spec {
namespace {

// Other tools' words, each with the choice that it stands for.
constexpr std::pair<std::string_view, std::string_view> kChoiceAliases[] = {
    {"bfloat16", "bf16"},
    {"float16", "fp16"},
    {"float32", "fp32"},
    {"layernorm", "layer"},
    {"rmsnorm", "rms"},
    {"rope", "rotary"},
    {"learned_absolute", "learned"},
    {"alibi", "none"},
    {"false", "none"},
    {"off", "none"},
    {"all_gather", "allgather"},
    {"ulysses", "a2a"},
    {"adamw", "adam"},
    {"adamw-8bit", "adam-8bit"},
    {"mcore", "megatron-core"},
    {"fsdp", "pytorch-fsdp"},
    {"default", "tp-cp-ep-dp-pp"},
    {"pp-last", "tp-cp-ep-dp-pp"},
    {"tp-dp-pp", "tp-cp-ep-dp-pp"},
    {"tp-cp-dp-pp", "tp-cp-ep-dp-pp"},
    {"dp-last", "tp-cp-ep-pp-dp"},
    {"tp-pp-dp", "tp-cp-ep-pp-dp"},
    {"tp-cp-pp-dp", "tp-cp-ep-pp-dp"},
};

double read_choice(const Node& node, const Key& key) {
  const std::string& text = node.scalar("one of " + text::joined(key.choices));
  for (std::size_t index = 0; index < key.choices.size(); ++index) {
    if (same_word(text, key.choices[index])) return static_cast<double>(index);
    for (const auto& [alias, choice] : kChoiceAliases) {
      if (choice == key.choices[index] && same_word(text, alias)) return static_cast<double>(index);
    }
  }
  node.fail(fmt::format("{} is not known; {}", tables::quoted_excerpt(text), text::suggestion(text, key.choices)));
}

double read_flag(const Node& node) {
  const std::string& text = node.scalar("true or false");
  if (text == "0" || text == "1") return text == "1" ? 1 : 0;
  const std::optional<bool> flag = tables::parse_flag(text);
  if (!flag) node.fail(fmt::format("{} is neither true nor false", tables::quoted_excerpt(text)));
  return *flag ? 1 : 0;
}

double read_quantity(const Node& node, Measure measure) {
  const std::string& text = node.scalar(needs_unit(measure) ? "a number with its unit" : "a number");
  const std::optional<double> value = parse_quantity(text, measure);
  if (!value) {
    const std::string advice =
        node.is_word("auto") ? "works only alone, as the value of a layout key" : quantity_advice(text, measure);
    node.fail(fmt::format("{} {}", tables::quoted_excerpt(text), advice));
  }
  if (measure == Measure::whole && text.size() == 3 && text.front() == '0' && *value >= 0) {
    node.fail(fmt::format("'{}' looks like the end of a number with a comma in it; write 4096 or 4_096", text));
  }
  return *value;
}

void append_range(const Node& range, const Key& key, std::vector<double>& values) {
  range.check_keys({"from", "to", "step", "times"});
  const double from = read_value(range.require("from", "1"), key);
  const double to = read_value(range.require("to", "8"), key);
  const Node* step = range.find("step");
  const Node* times = range.find("times");
  const bool whole = key.measure == Measure::whole;
  if (step != nullptr && times != nullptr) range.fail("a range takes 'step' or 'times', not both");
  if (step == nullptr && times == nullptr && !whole) range.fail("this range needs 'step' or 'times'");
  if (to < from) range.fail("the range is empty, since 'to' is below 'from'; swap them");
  const double increment = step == nullptr ? 1 : read_quantity(*step, key.measure);
  const double factor = times == nullptr ? 2 : read_quantity(*times, whole ? Measure::whole : Measure::real);
  if (step != nullptr && increment <= 0) step->fail(fmt::format("'{}' will not do; give more than 0", step->text));
  if (times != nullptr && (factor <= 1 || from <= 0)) times->fail("give more than 1, and start the range above 0");
  for (double index = 0;; ++index) {
    double value = times == nullptr ? from + index * increment : from * std::pow(factor, index);
    // Twelve digits make 0.1 + 2 * 0.1 the 0.3 that was meant.
    if (!whole && index > 0) value = parse_quantity(fmt::format("{:.12g}", value), Measure::real).value_or(INFINITY);
    if (value > to) return;
    values.push_back(key.measure == Measure::count ? std::round(value) : value);
    check_axis_size(range, values.size());
  }
}

// A plain list is its words, which a table's cell has with spaces between.
KeyValue read_choice_list(const Node& node, const Key& key) {
  KeyValue list{0};
  const auto add = [&](const Node& word) { list.items.push_back(static_cast<int>(read_choice(word, key))); };
  if (node.is_list()) {
    std::ranges::for_each(node.items, add);
    return list;
  }
  std::string words =
      node.is_scalar() ? node.text : node.scalar(fmt::format("a list of {}", text::joined(key.choices)));
  std::ranges::replace(words, ',', ' ');
  for (const std::string& word : text::split(words, ' ')) {
    if (!word.empty() && !(same_word(word, "none") && std::ranges::count(key.choices, "none") == 0))
      add({Node::Kind::scalar, node.key, word, {}, node.origin});
  }
  return list;
}

KeyValue read_text(const Node& node, const Key& key) {
  // An empty text, as a table's cell has it, is for the key's form to judge.
  const std::string& text =
      node.is_scalar() ? node.text : node.scalar(fmt::format("a text such as '{}'", key.form->example));
  KeyValue value;
  const std::string_view problem = key.form->read(text::trimmed(text), value);
  if (!problem.empty()) node.fail(fmt::format("{} {}", tables::quoted_excerpt(text), problem));
  return value;
}

// As a table's cell holds a list of numbers: "9/10/10/9".
bool is_joined_numbers(const Node& node) {
  return node.is_scalar() && !node.text.empty() && node.text.find_first_not_of("0123456789/, ") == std::string::npos &&
         node.text.find_first_of("/,") != std::string::npos;
}

// The counts are the choice after the last one that has a word.
KeyValue read_choice_or_counts(const Node& node, const Key& key) {
  KeyValue counts{static_cast<double>(key.choices.size())};
  const auto add = [&](const Node& count) {
    counts.items.push_back(static_cast<int>(read_value(count, split_layers_key())));
  };
  if (node.is_map()) {
    node.check_keys({"layers"});
    for (const Node* count : node.require("layers", "[9, 10, 10, 9]").entries()) add(*count);
  } else if (is_joined_numbers(node)) {
    for (const std::string& count : text::split(node.text, node.text.find('/') != std::string::npos ? '/' : ',')) {
      add({Node::Kind::scalar, node.key, count, {}, node.origin});
    }
  } else if (parse_quantity(node.text, Measure::whole)) {
    node.fail("to give each stage its layers, write {layers: [9, 10, 10, 9]}");
  } else {
    return {read_choice(node, key)};
  }
  return counts;
}

}  // namespace

const Key& split_layers_key() {
  static const Key key{"layers", Measure::whole, 0, 4096, "Layers of each stage, or of each chunk in model order"};
  return key;
}

void check_axis_size(const Node& where, std::size_t count) {
  if (count <= kMostAxisValues) return;
  where.fail(fmt::format("this makes more than {} entries; use fewer values, or split the sweep",
                         text::with_commas(kMostAxisValues)));
}

double read_value(const Node& node, const Key& key) {
  if (!key.choices.empty()) return read_choice(node, key);
  if (key.measure == Measure::flag) return read_flag(node);
  const double value = read_quantity(node, key.measure);
  if (value < key.least || value > key.most) {
    node.fail(fmt::format("{} is out of range; give {} to {}{}", tables::quoted_excerpt(node.text),
                          value_text(key.least, key), value_text(key.most, key),
                          key.measure == Measure::fraction ? ", or a percentage" : ""));
  }
  return value;
}

std::vector<double> read_axis(const Node& node, const Key& key) {
  std::vector<double> values;
  for (const Node* entry : node.entries()) {
    if (entry->is_map() && has_order(key.measure)) {
      append_range(*entry, key, values);
    } else {
      values.push_back(read_value(*entry, key));
    }
  }
  check_axis_size(node, values.size());
  std::set<double> seen;
  std::erase_if(values, [&](double value) { return !seen.insert(value).second; });
  return values;
}

std::string value_text(double value, const Key& key) {
  if (!key.choices.empty()) return key.choices[static_cast<std::size_t>(value)];
  if (key.measure == Measure::flag) return value != 0 ? "true" : "false";
  return quantity_text(value, key.measure);
}

std::string axis_text(const std::vector<double>& values, const Key& key) {
  std::vector<std::string> texts;
  texts.reserve(values.size());
  for (const double value : values) texts.push_back(value_text(value, key));
  return flow_axis(texts);
}

void drop_repeats(std::vector<KeyValue>& values) {
  std::set<std::pair<double, std::vector<int>>> seen;
  std::erase_if(values, [&](const KeyValue& value) { return !seen.emplace(value.number, value.items).second; });
}

std::vector<KeyValue> read_key_axis(const Node& node, const Key& key) {
  std::vector<KeyValue> values;
  const bool is_list_of_lists = std::ranges::any_of(node.items, &Node::is_list);
  if (key.measure == Measure::choice_list && !is_list_of_lists) return {read_choice_list(node, key)};
  if (takes_lists(key.measure)) {
    check_axis_size(node, node.items.size());
    const auto read = key.measure == Measure::choice_list ? read_choice_list
                      : key.measure == Measure::text      ? read_text
                                                          : read_choice_or_counts;
    for (const Node* entry : node.entries()) values.push_back(read(*entry, key));
    drop_repeats(values);
  } else {
    for (const double number : read_axis(node, key)) values.push_back({number});
  }
  return values;
}

std::string value_text(const KeyValue& value, const Key& key) {
  if (key.measure == Measure::text) return yaml_word(cell_text(key, value));
  const bool lists_choices = key.measure == Measure::choice_list;
  if (!lists_choices && value.items.empty()) return value_text(value.number, key);
  std::vector<std::string> items;
  items.reserve(value.items.size());
  for (const int item : value.items) items.push_back(lists_choices ? key.choices[item] : std::to_string(item));
  return lists_choices ? flow_list(items) : flow_map({{"layers", flow_list(items)}});
}

std::string axis_text(const std::vector<KeyValue>& values, const Key& key) {
  std::vector<std::string> texts;
  texts.reserve(values.size());
  for (const KeyValue& value : values) texts.push_back(value_text(value, key));
  return flow_axis(texts);
}

std::vector<KeyValues> read_combinations(const Node& map, const std::vector<Key>& keys) {
  std::vector<KeyValues> combinations{KeyValues(keys.size())};
  for (std::size_t index = 0; index < keys.size(); ++index) {
    const Node* node = map.find(keys[index].name);
    if (node == nullptr) continue;
    const std::vector<KeyValue> axis = read_key_axis(*node, keys[index]);
    check_axis_size(map, combinations.size() * axis.size());
    std::vector<KeyValues> longer;
    for (const KeyValues& combination : combinations) {
      for (const KeyValue& value : axis) longer.emplace_back(combination)[index] = value;
    }
    combinations = std::move(longer);
  }
  return combinations;
}

}  // namespace ranksweep::spec
