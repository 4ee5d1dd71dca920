// The flags of a launch script, or of a bare list of arguments. Nothing in it is run.
#pragma once

#include <optional>

#include "io/spec/node.hpp"

namespace ranksweep::spec {

class ArgumentList {
 public:
  // Follows a shell's quotes, comments and continued lines, and fills in variables that are set once to a plain value.
  ArgumentList(std::string_view text, const Origin& origin);

  // These take a name without its dashes, and mark the flag as read. Of a repeated flag the last counts.
  bool has(std::string_view name);
  // The flag's value, with the flag as its key. Null when it is not given.
  const Node* value(std::string_view name);
  // In lower case.
  std::string word(std::string_view name, std::string_view otherwise = "");
  std::optional<int> whole(std::string_view name, int least = 1);

  // All that follow the flag, on its line or with commas between, in lower case.
  std::vector<std::string> values(std::string_view name);
  // Whether other values follow the flag's first, on its line.
  bool has_mixed_values(std::string_view name);

  // Says that a flag which was read is not followed after all.
  void put_back(std::string_view name);
  // Without their dashes.
  std::vector<std::string> unread() const;
  // What follows the marker in each comment that starts with it.
  std::vector<Node> comments_after(std::string_view marker) const;

 private:
  struct Flag {
    Node value;
    bool read = false;
    std::vector<std::string> words;  // on its line
    int first_line = 0;              // where it stood earlier with another value
  };

  Flag* find(std::string_view name);
  Flag& add(Node value);

  std::vector<Flag> flags_;
  std::vector<Node> comments_;
};

// As `expanded_pattern`, but it refuses what that cannot write out.
std::string expand_pattern(const Node& pattern, std::string_view letters);

}  // namespace ranksweep::spec
