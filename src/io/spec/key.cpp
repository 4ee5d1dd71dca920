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

}  // namespace

std::vector<std::string> key_names(const std::vector<Key>& keys, std::vector<std::string> others) {
  for (const Key& key : keys) others.emplace_back(key.name);
  return others;
}

void check_axis_size(const Node& where, std::size_t count) {
  if (count <= kMostAxisValues) return;
  where.fail(fmt::format("this makes more than {} entries; use fewer values, or split the sweep",
                         text::with_commas(kMostAxisValues)));
}

double read_value(const Node& node, const Key& key) {
  if (key.measure == Measure::choice) return read_choice(node, key);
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
    if (entry->is_map() && key.measure != Measure::flag && key.measure != Measure::choice) {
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
  if (key.measure == Measure::choice) return key.choices[static_cast<std::size_t>(value)];
  if (key.measure == Measure::flag) return value != 0 ? "true" : "false";
  return quantity_text(value, key.measure);
}

std::string axis_text(const std::vector<double>& values, const Key& key) {
  std::vector<std::string> texts;
  texts.reserve(values.size());
  for (const double value : values) texts.push_back(value_text(value, key));
  return flow_axis(texts);
}

std::vector<KeyValues> read_combinations(const Node& map, const std::vector<Key>& keys) {
  std::vector<KeyValues> combinations{KeyValues(keys.size(), NAN)};
  for (std::size_t index = 0; index < keys.size(); ++index) {
    const Node* node = map.find(keys[index].name);
    if (node == nullptr) continue;
    const std::vector<double> axis = read_axis(*node, keys[index]);
    check_axis_size(map, combinations.size() * axis.size());
    std::vector<KeyValues> longer;
    for (const KeyValues& combination : combinations) {
      for (const double value : axis) longer.emplace_back(combination)[index] = value;
    }
    combinations = std::move(longer);
  }
  return combinations;
}

}  // namespace ranksweep::spec
