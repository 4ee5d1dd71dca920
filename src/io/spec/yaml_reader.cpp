// Builds nodes from yaml-cpp's events, which lets it limit nesting and aliases.
#include <fmt/core.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/node/node.h>  // Without it, clang-tidy takes parser.h's Node for ours.
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <map>
#include <optional>
#include <sstream>

#include "io/spec/node.hpp"
#include "io/text/text_file.hpp"

namespace ranksweep::spec {
namespace {

constexpr std::size_t kDeepestNesting = 32;
constexpr std::size_t kMostCopiedBytes = std::size_t{32} << 20;

class NodeBuilder : public YAML::EventHandler {
 public:
  explicit NodeBuilder(Origin origin) : origin_(std::move(origin)), root_{.origin = origin_} {}

  Node take_root() { return std::move(root_); }
  Node at(const YAML::Mark& mark, Node::Kind kind = Node::Kind::null) const {
    return {.kind = kind, .origin = {origin_.source, origin_.line > 0 ? origin_.line + std::max(0, mark.line) : 0}};
  }

  void OnDocumentStart(const YAML::Mark& mark) override {
    if (++documents_ > 2) at(mark).fail("unexpected text after the end of the YAML");
  }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override { add(at(mark), anchor); }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchored_.find(anchor);
    if (found == anchored_.end()) at(mark).fail("an alias may not stand inside its own anchor");
    add(copy_of(found->second), YAML::NullAnchor);
  }
  void OnScalar(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                const std::string& value) override {
    add(scalar_node(value, at(mark).origin), anchor);
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(at(mark, Node::Kind::list), anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(at(mark, Node::Kind::map), anchor);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  struct OpenNode {
    Node node;
    YAML::anchor_t anchor = YAML::NullAnchor;
    std::optional<Node> key;  // of a map, while it waits for the value
  };

  void spend(const Node& node, std::size_t bytes) {
    copied_bytes_ += bytes;
    if (copied_bytes_ > kMostCopiedBytes) Node{.origin = node.origin}.fail("the aliases expand to too many values");
  }

  void count_copy(const Node& node, std::size_t depth) {
    check_depth(node, depth);
    spend(node, sizeof(Node) + node.key.size() + node.text.size());
    for (const Node& item : node.items) count_copy(item, depth + 1);
  }

  Node copy_of(const Node& node) {
    count_copy(node, open_.size());
    return node;
  }

  static void check_depth(const Node& node, std::size_t depth) {
    if (depth > kDeepestNesting) node.fail(fmt::format("values nest more than {} deep", kDeepestNesting));
  }

  void open(Node node, YAML::anchor_t anchor) {
    check_depth(node, open_.size());
    open_.push_back({std::move(node), anchor, {}});
  }

  void close() {
    OpenNode done = std::move(open_.back());
    open_.pop_back();
    if (done.node.is_map()) merge_keys(done.node);
    add(std::move(done.node), done.anchor);
  }

  // `<<: *other` brings in the keys that the map lacks.
  void merge_keys(Node& map) {
    const Node* merge = map.find("<<");
    if (merge == nullptr) return;
    const Node sources = *merge;
    map.erase("<<");
    for (const Node* source : sources.entries()) {
      if (!source->is_map()) source->fail("only a map can be merged");
      for (const Node& item : source->items) {
        spend(item, map.items.size());
        if (map.find(item.key) == nullptr) map.items.push_back(item);
      }
    }
  }

  void add(Node node, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) anchored_[anchor] = copy_of(node);
    if (open_.empty()) {
      if (node.is_null()) return;
      if (!root_.is_null()) node.fail("a second YAML document starts here; give one");
      root_ = std::move(node);
      return;
    }
    OpenNode& parent = open_.back();
    if (parent.node.is_list()) {
      parent.node.items.push_back(std::move(node));
    } else if (!parent.key) {
      constexpr std::size_t kLongestKey = 8192;
      if (!node.is_scalar() || node.text.size() > kLongestKey) node.fail("a key must be a plain word");
      parent.key = std::move(node);
    } else {
      Node holder{.origin = node.origin};
      node.origin = parent.key->origin;
      parent.node.items.push_back(std::move(holder.set(parent.key->text, std::move(node))));
      parent.key.reset();
    }
  }

  Origin origin_;
  Node root_;
  std::vector<OpenNode> open_;
  std::map<YAML::anchor_t, Node> anchored_;
  std::size_t copied_bytes_ = 0;
  int documents_ = 0;
};

}  // namespace

Node parse_yaml(std::string_view text, const Origin& origin) {
  std::istringstream stream(with_plain_spaces(text));
  NodeBuilder builder(origin);
  try {
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(builder)) {
    }
  } catch (const YAML::Exception& error) {
    const bool has_tab = text.find("\n\t") != std::string_view::npos;
    builder.at(error.mark)
        .fail(fmt::format("this is not valid YAML ({}); {}", error.msg,
                          has_tab ? "indent with spaces, not tabs" : "check the indentation, brackets and quotes"));
  }
  return builder.take_root();
}

Node read_yaml_file(const std::string& path) {
  return parse_yaml(text::read_text_file(path, kMostSpecBytes), origin_of_file(path));
}

}  // namespace ranksweep::spec
