#include "io/spec/layout_section.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "io/spec/device_section.hpp"
#include "io/text/text.hpp"

namespace ranksweep::spec {
namespace {

Key layout_key(std::string_view name, std::string_view meaning, int /*value*/) {
  if (name == "zero") return {name, Measure::whole, 0, 3, meaning};
  return {name, Measure::whole, 1, name == "vpp" ? 1024.0 : kMostGpus, meaning};
}
Key layout_key(std::string_view name, std::string_view meaning, bool /*value*/) { return flag_key(name, meaning); }
Key layout_key(std::string_view name, std::string_view meaning, const parallel::Split& /*value*/) {
  return choice_key<parallel::SplitKind>(name, meaning, index_of(parallel::SplitKind::layers));
}
template <typename Enum>
Key layout_key(std::string_view name, std::string_view meaning, Enum /*value*/) {
  return choice_key<Enum>(name, meaning);
}

const Key& layout_key_named(std::string_view name) { return *std::ranges::find(layout_keys(), name, &Key::name); }

// As a table's cell holds a list: "9/10/10/9".
bool is_joined_numbers(const Node& node) {
  return node.is_scalar() && !node.text.empty() && node.text.find_first_not_of("0123456789/, ") == std::string::npos &&
         node.text.find_first_of("/,") != std::string::npos;
}

parallel::Split read_split(const Node& node, const Key& key) {
  parallel::Split chosen{parallel::SplitKind::layers, {}};
  const auto add = [&](const Node& count) {
    chosen.layers.push_back(static_cast<int>(read_value(count, split_layers_key())));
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
    chosen.kind = from_key_value<parallel::SplitKind>(read_value(node, key));
  }
  return chosen;
}

void read_values(const Node& node, const Key& key, std::vector<parallel::Split>& values) {
  check_axis_size(node, node.items.size());
  for (const Node* entry : node.entries()) {
    const parallel::Split chosen = read_split(*entry, key);
    if (std::ranges::find(values, chosen) == values.end()) values.push_back(chosen);
  }
}

template <typename T>
void read_values(const Node& node, const Key& key, std::vector<T>& values) {
  for (const double value : read_axis(node, key)) values.push_back(from_key_value<T>(value));
}

std::string layout_value_text(const parallel::Split& value, const Key& /*key*/) { return split_text(value); }

template <typename T>
std::string layout_value_text(T value, const Key& key) {
  return value_text(static_cast<double>(value), key);
}

}  // namespace

const std::vector<Key>& layout_keys() {
  static const std::vector<Key> keys = [] {
    std::vector<Key> all;
    const parallel::Layout layout;
    const auto add = [&](std::string_view name, std::string_view meaning, const auto& value) {
      all.push_back(layout_key(name, meaning, value));
    };
    parallel::visit_layout_keys(add, layout);
    return all;
  }();
  return keys;
}

const Key& split_layers_key() {
  static const Key key{"layers", Measure::whole, 0, 4096, "Layers of each stage, or of each chunk in model order"};
  return key;
}

void open_layout(Node& section) {
  if (!section.is_word("auto")) return;
  section.kind = Node::Kind::map;
  for (const Key& key : layout_keys()) section.set(key.name, "auto");
}

search::LayoutAxes read_layout_axes(const Node& section, bool defaults_to_auto) {
  Node keys = section;
  open_layout(keys);
  keys.check_keys(key_names(layout_keys()));
  search::LayoutAxes axes;
  const auto read = [&](std::string_view name, std::string_view /*meaning*/, auto& axis) {
    const Node* node = keys.find(name);
    axis.automatic = node == nullptr ? defaults_to_auto : node->is_word("auto");
    if (node != nullptr && !axis.automatic) read_values(*node, layout_key_named(name), axis.values);
  };
  parallel::visit_layout_keys(read, axes);
  return axes;
}

parallel::Layout read_one_layout(const Node& section) {
  const search::LayoutAxes axes = read_layout_axes(section, false);
  parallel::Layout layout;
  const auto take = [&](std::string_view name, std::string_view /*meaning*/, const auto& axis, auto& value) {
    if (axis.automatic || axis.values.size() > 1) section.fail(fmt::format("give '{}' one value here", name));
    if (!axis.values.empty()) value = axis.values.front();
  };
  parallel::visit_layout_keys(take, axes, layout);
  return layout;
}

KeyTexts layout_axes_texts(const search::LayoutAxes& axes) {
  KeyTexts texts;
  const auto write = [&]<typename T>(std::string_view name, std::string_view /*meaning*/, const search::Axis<T>& axis) {
    std::vector<std::string> values;
    values.reserve(axis.values.size());
    for (const T& value : axis.values) values.push_back(layout_value_text(value, layout_key_named(name)));
    if (axis.automatic || !values.empty()) texts.emplace_back(name, axis.automatic ? "auto" : flow_axis(values));
  };
  parallel::visit_layout_keys(write, axes);
  return texts;
}

KeyTexts layout_texts(const parallel::Layout& layout) {
  KeyTexts texts;
  const auto write = [&](std::string_view name, std::string_view /*meaning*/, const auto& value) {
    texts.emplace_back(name, layout_value_text(value, layout_key_named(name)));
  };
  parallel::visit_layout_keys(write, layout);
  return texts;
}

std::string split_text(const parallel::Split& split) {
  if (split.kind != parallel::SplitKind::layers) return std::string(name_of(split.kind));
  std::vector<std::string> counts;
  counts.reserve(split.layers.size());
  for (const int count : split.layers) counts.push_back(std::to_string(count));
  return flow_map({{"layers", flow_list(counts)}});
}

}  // namespace ranksweep::spec
