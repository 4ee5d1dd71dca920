#include "io/spec/node.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "io/tables/cell_text.hpp"
#include "io/text/errors.hpp"
#include "io/text/text.hpp"

namespace ranksweep::spec {
namespace {

void rename_node(Node& node, std::string_view name) {
  node.key = name;
  if (!node.is_list()) return;
  for (Node& item : node.items) rename_node(item, name);
}

std::string describe_node(const Node& node) {
  if (node.is_scalar()) return tables::quoted_excerpt(node.text);
  return node.is_null() ? "nothing" : node.is_list() ? "a list" : "a map";
}

}  // namespace

Origin origin_of_file(const std::string& path) {
  return {std::make_shared<NodeSource>(NodeSource{path, path.substr(0, path.rfind('/') + 1)}), 1};
}

Origin origin_of_flag(const std::string& flag) { return {std::make_shared<NodeSource>(NodeSource{flag, ""}), 0}; }

Node scalar_node(std::string text, const Origin& origin) {
  return {.kind = Node::Kind::scalar, .text = std::move(text), .origin = origin};
}

bool same_word(std::string_view left, std::string_view right) {
  const auto next_letter = [](std::string_view& text) {
    while (!text.empty()) {
      const auto letter = static_cast<unsigned char>(text.front());
      text.remove_prefix(1);
      if (letter != ' ' && letter != '-' && letter != '_')
        return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : int{letter};
    }
    return -1;
  };
  for (int letter = 0; letter != -1;) {
    letter = next_letter(left);
    if (letter != next_letter(right)) return false;
  }
  return true;
}

std::string with_plain_spaces(std::string_view text) {
  constexpr std::string_view kNoBreakSpace = "\xC2\xA0";
  std::string plain;
  for (std::size_t at = 0; (at = text.find(kNoBreakSpace)) != text.npos;
       text.remove_prefix(at + kNoBreakSpace.size())) {
    plain.append(text.substr(0, at)).push_back(' ');
  }
  return plain.append(text);
}

bool Node::is_word(std::string_view word) const { return is_scalar() && same_word(text, word); }

const Node* Node::find(std::string_view name) const {
  if (!is_map()) return nullptr;
  const auto found = std::ranges::find_if(items, [&](const Node& item) { return same_word(item.key, name); });
  return found == items.end() ? nullptr : &*found;
}

Node* Node::find(std::string_view name) { return const_cast<Node*>(std::as_const(*this).find(name)); }

Node& Node::member(std::string_view name) {
  if (is_null()) kind = Kind::map;
  if (!is_map()) fail(fmt::format("expected keys with values, but found {}", describe_node(*this)));
  if (Node* found = find(name)) return *found;
  return items.emplace_back(Node{.key = std::string(name), .origin = origin});
}

Node& Node::set(std::string_view name, Node value) {
  rename_node(value, name);
  return member(name) = std::move(value);
}

Node& Node::set(std::string_view name, std::string value) { return set(name, scalar_node(std::move(value), origin)); }

void Node::erase(std::string_view name) {
  if (is_map()) std::erase_if(items, [&](const Node& item) { return same_word(item.key, name); });
}

std::vector<const Node*> Node::entries() const {
  if (!is_list()) return {this};
  if (items.empty()) fail("the list is empty; give at least one value");
  std::vector<const Node*> all;
  all.reserve(items.size());
  for (const Node& item : items) all.push_back(&item);
  return all;
}

std::vector<const Node*> Node::listed(std::string_view name) const {
  const Node* list = find(name);
  if (list == nullptr || (list->is_list() && list->items.empty())) return {};
  return list->entries();
}

const std::string& Node::scalar(std::string_view wanted) const {
  if (!is_scalar() || text::trimmed(text).empty()) {
    fail(fmt::format("expected {}, but found {}", wanted, describe_node(*this)));
  }
  return text;
}

std::string Node::label() const {
  constexpr std::size_t kLongestName = 4096;
  if (scalar("a name").size() > kLongestName) fail(fmt::format("a name may have at most {} characters", kLongestName));
  return text::printable(text::trimmed(text));
}

std::string Node::path() const { return scalar("a path").starts_with('/') ? text : origin.source->folder + text; }

void Node::check_keys(const std::vector<std::string>& known) const {
  if (is_null()) return;
  if (!is_map())
    fail(fmt::format("expected keys with values ({}), but found {}", text::joined(known), describe_node(*this)));
  for (const Node& item : items) {
    const Node place{.key = key, .origin = item.origin};
    if (std::ranges::none_of(known, [&](const std::string& name) { return same_word(name, item.key); })) {
      const bool lacks_space = item.is_null() && item.key.find(':') != std::string::npos;
      place.fail(fmt::format("unknown key {}; {}", tables::quoted_excerpt(item.key),
                             lacks_space ? "put a space after the colon" : text::suggestion(item.key, known)));
    }
    if (find(item.key) != &item) place.fail(fmt::format("'{}' is given twice; keep one", item.key));
  }
}

const Node& Node::require(std::string_view name, std::string_view example) const {
  const Node* found = find(name);
  if (found == nullptr) fail(fmt::format("'{}' is missing; add it, as in '{}: {}'", name, name, example));
  return *found;
}

std::string Node::located(std::string_view message) const {
  const std::string line = origin.line > 0 ? fmt::format(":{}", origin.line) : "";
  return fmt::format("{}{}: {}{}{}", origin.source->name, line, key, key.empty() ? "" : ": ", message);
}

void Node::fail(std::string_view message) const { throw text::InputError(located(message)); }

}  // namespace ranksweep::spec
