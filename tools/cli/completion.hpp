#pragma once

#include <string>
#include <vector>

namespace ranksweep::cli {

struct OptionWords {
  std::string name;
  std::string choices;  // separated by spaces; empty when the value is free
};

struct CommandWords {
  std::string name;
  std::vector<OptionWords> options;
};

// A bash script that completes the program's commands, their options and the options' choices.
std::string bash_completion(const std::string& program, const std::vector<CommandWords>& commands);

}  // namespace ranksweep::cli
