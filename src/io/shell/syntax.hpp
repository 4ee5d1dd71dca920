// A shell script's syntax tree, from the parser of shfmt (mvdan/sh). Its `syntax` package names the types and members.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace ranksweep::shell {

struct Syntax {
  std::string key;   // in its parent
  std::string type;  // where the key does not settle it
  std::string text;  // a literal's value, or an operator
  int line = 0;
  std::vector<Syntax> members;  // or the items of a list. A member that is false is left out.

  bool has(std::string_view name) const;
  // An empty tree where there is none.
  const Syntax& operator[](std::string_view name) const;
};

// Throws InputError, starting with `name`, when it is no valid script or shfmt is missing.
Syntax parse_script(const std::string& text, const std::string& name);

}  // namespace ranksweep::shell
