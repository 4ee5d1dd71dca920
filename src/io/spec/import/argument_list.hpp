// The flags that a job is launched with.
#pragma once

#include <optional>

#include "io/spec/node.hpp"

namespace ranksweep::spec {

class ArgumentList {
 public:
  // Where a value holds a dollar sign, it is not known.
  void add_words(const std::vector<Node>& words);
  // Replaces the flag, if it is there. The name has no dashes.
  void set(std::string_view name, const std::vector<std::string>& values, const Origin& origin);
  void erase(std::string_view name);
  // Null when it is not given. It neither marks the flag nor refuses an unknown value.
  const Node* peek(std::string_view name) const;

  // The source lists every setting, also those that nobody typed.
  bool holds_defaults = false;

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
  std::vector<Node> unread() const;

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
};

// Follows a shell's quotes, comments and continued lines, and nothing else.
std::vector<Node> plain_words(std::string_view text, Origin origin);

// As `expanded_pattern`, but it refuses what that cannot write out.
std::string expand_pattern(const Node& pattern, std::string_view letters);

}  // namespace ranksweep::spec
