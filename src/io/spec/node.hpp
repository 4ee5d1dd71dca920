// A YAML value that remembers where it was written. Files, flags, table rows and argument lists all become these, so
// that one reader checks them all.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace ranksweep::spec {

struct NodeSource {
  std::string name;    // in messages
  std::string folder;  // what its paths are relative to: empty, or ending in a slash
};

struct Origin {
  std::shared_ptr<const NodeSource> source;
  int line = 0;  // 0: the source has no lines
};

Origin origin_of_file(const std::string& path);
Origin origin_of_flag(const std::string& flag);

struct Node {
  enum class Kind : std::uint8_t { null, scalar, list, map };

  Kind kind = Kind::null;
  std::string key;  // in its map; the items of a list share the list's
  std::string text;
  std::vector<Node> items;  // of a list or a map
  Origin origin;

  bool is_null() const { return kind == Kind::null; }
  bool is_scalar() const { return kind == Kind::scalar; }
  bool is_list() const { return kind == Kind::list; }
  bool is_map() const { return kind == Kind::map; }
  bool is_word(std::string_view word) const;

  // Null when this is no map, or lacks the key. Keys match as `same_word` says.
  const Node* find(std::string_view name) const;
  Node* find(std::string_view name);
  // These make a null node a map.
  Node& set(std::string_view name, Node value);
  Node& set(std::string_view name, std::string value);
  Node& member(std::string_view name);
  void erase(std::string_view name);

  // The items of a list, or else the node itself. An empty list is refused.
  std::vector<const Node*> entries() const;
  // The entries of a member that may be left out, or an empty list.
  std::vector<const Node*> listed(std::string_view name) const;
  // Refuses anything but a single value. `wanted` is as in "a device's name".
  const std::string& scalar(std::string_view wanted) const;
  // The text as a name that is safe to print.
  std::string label() const;
  // The text as a path from the working folder.
  std::string path() const;
  // Refuses anything but a map or nothing, and keys that are repeated or not `known`.
  void check_keys(const std::vector<std::string>& known) const;
  const Node& require(std::string_view name, std::string_view example) const;

  // "spec.yaml:7: tp: " before the message.
  std::string located(std::string_view message) const;
  [[noreturn]] void fail(std::string_view message) const;
};

Node scalar_node(std::string text, const Origin& origin);

// Equal but for letter case, spaces, hyphens and underscores.
bool same_word(std::string_view left, std::string_view right);

// Text that is pasted from a page often has no-break spaces.
std::string with_plain_spaces(std::string_view text);

inline constexpr std::size_t kMostSpecBytes = std::size_t{64} << 20;

// JSON is YAML too. Lines count from `origin.line`; when that is 0, the nodes have none.
Node parse_yaml(std::string_view text, const Origin& origin);
Node read_yaml_file(const std::string& path);

}  // namespace ranksweep::spec
