#include "io/spec/layout_section.hpp"

#include <fmt/core.h>

namespace ranksweep::spec {

void open_layout(Node& section) {
  if (!section.is_word("auto")) return;
  section.kind = Node::Kind::map;
  for (const Key& key : parallel::layout_keys()) section.set(key.name, "auto");
}

search::LayoutAxes read_layout_axes(const Node& section, bool defaults_to_auto) {
  Node keys = section;
  open_layout(keys);
  keys.check_keys(key_names(parallel::layout_keys()));
  search::LayoutAxes axes;
  for (const parallel::LayoutKey& key : parallel::layout_keys()) {
    const Node* node = keys.find(key.name);
    axes[key].automatic = node == nullptr ? defaults_to_auto : node->is_word("auto");
    if (node != nullptr && !axes[key].automatic) axes[key].values = read_key_axis(*node, key);
  }
  return axes;
}

parallel::Layout read_one_layout(const Node& section) {
  const search::LayoutAxes axes = read_layout_axes(section, false);
  parallel::Layout layout;
  for (const parallel::LayoutKey& key : parallel::layout_keys()) {
    const search::Axis& axis = axes[key];
    if (axis.automatic || axis.values.size() > 1) section.fail(fmt::format("give '{}' one value here", key.name));
    if (!axis.values.empty()) key.set(layout, axis.values.front());
  }
  return layout;
}

KeyTexts layout_axes_texts(const search::LayoutAxes& axes) {
  KeyTexts texts;
  for (const parallel::LayoutKey& key : parallel::layout_keys()) {
    const search::Axis& axis = axes[key];
    if (axis.automatic || !axis.values.empty())
      texts.emplace_back(key.name, axis.automatic ? "auto" : axis_text(axis.values, key));
  }
  return texts;
}

KeyTexts layout_texts(const parallel::Layout& layout) {
  KeyTexts texts;
  write_keys(parallel::layout_keys(), layout, texts);
  return texts;
}

std::string split_text(const parallel::Split& split) {
  return value_text(KeyType<parallel::Split>::value_of(split), *find_key(parallel::layout_keys(), "split"));
}

}  // namespace ranksweep::spec
