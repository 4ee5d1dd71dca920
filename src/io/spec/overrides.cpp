#include "io/spec/overrides.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "io/spec/cluster_section.hpp"
#include "io/spec/layout_section.hpp"
#include "io/text/errors.hpp"
#include "io/text/text.hpp"

namespace ranksweep::spec {
namespace {

using KeyPath = std::span<const std::string>;

Node read_flag_value(std::string_view text, const Origin& origin) {
  text = text::trimmed(text);
  if (text.empty()) Node{.origin = origin}.fail("the value is missing");
  if (text.starts_with('[') || text.starts_with('{')) return parse_yaml(text, origin);
  Node list{.kind = Node::Kind::list, .origin = origin};
  if (text.starts_with('\'') || text.starts_with('"') || text.find('{') != std::string_view::npos) {
    list = parse_yaml(fmt::format("[{}]", text), origin);
  } else {
    for (const std::string& item : text::split(text, ','))
      list.items.push_back(scalar_node(std::string(text::trimmed(item)), origin));
  }
  if (list.items.size() == 2 && text.size() == 5 && text[1] == ',' && text[2] != '0' &&
      text.find_first_not_of("0123456789,") == text.npos) {
    text::warn(
        list.located(fmt::format("this is two values, {} and {}; one number has no comma", text[0], text.substr(2))));
  }
  return list.items.size() == 1 ? list.items.front() : list;
}

// Rewrites a short form as the map that means the same.
void open_short_form(Node& node) {
  const auto is = [&](std::string_view key) { return same_word(node.key, key); };
  if (is("cluster")) open_cluster(node);
  if (is("layout")) open_layout(node);
  if (!node.is_scalar()) return;
  if (is("model") || is("device")) {
    Node base = node;
    node.kind = Node::Kind::null;
    node.set("base", std::move(base));
  } else if (is("keep") || is("split")) {
    node.kind = Node::Kind::null;
  }
}

void assign_at(Node& node, KeyPath path, const Node& value);

void assign_entry(Node& node, KeyPath path, const Node& value) {
  const double index = parse_quantity(path.front(), Measure::whole).value_or(INFINITY);
  const std::size_t count = node.is_list() ? node.items.size() : node.is_null() ? 0 : 1;
  if (index >= static_cast<double>(count)) {
    value.fail(fmt::format("'{}' has no entry {}; it has {}, counted from 0", node.key, path.front(), count));
  }
  Node& entry = node.is_list() ? node.items[static_cast<std::size_t>(index)] : node;
  if (path.size() > 1) return assign_at(entry, path.subspan(1), value);
  Node holder{.origin = value.origin};
  entry = holder.set(node.key, value);
}

// A pool key that is set on a cluster must win over the pools' own. False when nothing is left to set.
bool assign_in_pools(Node& cluster, KeyPath path, const Node& value) {
  const std::vector<std::string> keys = pool_key_names();
  if (std::ranges::none_of(keys, [&](const std::string& key) { return same_word(key, path.front()); })) return true;
  bool reached = false;
  for (Node& pool : cluster.member("pools").items) {
    if (path.size() == 1) {
      pool.erase(path.front());
    } else if (pool.find(path.front()) != nullptr) {
      assign_at(pool, path, value);
      reached = true;
    }
  }
  return !reached || cluster.find(path.front()) != nullptr;
}

void assign_at(Node& node, KeyPath path, const Node& value) {
  if (path.front().find_first_not_of("0123456789") == std::string::npos) return assign_entry(node, path, value);
  if (node.is_list() && !same_word(node.key, "split")) {
    if (node.items.empty()) value.fail(fmt::format("'{}' has no entry to change; give the whole list", node.key));
    for (Node& item : node.items) assign_at(item, path, value);
    return;
  }
  if (node.is_list()) node = {.key = node.key, .origin = value.origin};
  open_short_form(node);
  if (node.is_scalar()) value.fail(fmt::format("'{}' is a single value, with no key '{}'", node.key, path.front()));
  if (same_word(node.key, "cluster") && !assign_in_pools(node, path, value)) return;
  if (path.size() == 1) {
    node.set(path.front(), value);
    return;
  }
  if (node.find(path.front()) == nullptr) node.member(path.front()).origin = value.origin;
  assign_at(node.member(path.front()), path.subspan(1), value);
}

}  // namespace

void override_key(Node& root, std::string_view path, std::string_view value, const Origin& origin) {
  constexpr std::size_t kLongestPath = 16;
  std::string dotted(text::trimmed(path));
  std::ranges::replace(dotted, '[', '.');
  std::erase(dotted, ']');
  const std::vector<std::string> keys = text::split(dotted, '.');
  if (keys.size() > kLongestPath || std::ranges::any_of(keys, &std::string::empty)) {
    Node{.origin = origin}.fail("this is no key; write it as in layout.tp=2,4,8");
  }
  assign_at(root, keys, read_flag_value(with_plain_spaces(value), origin));
}

void apply_setting(Node& root, const std::string& setting, const Origin& origin) {
  const std::size_t equals = setting.find('=');
  if (equals == std::string::npos) Node{.origin = origin}.fail("expected KEY=VALUE, as in layout.tp=2,4,8");
  override_key(root, setting.substr(0, equals), setting.substr(equals + 1), origin);
}

}  // namespace ranksweep::spec
