// Works out the commands that a shell script would run, and runs none of them.
//
// What cannot be known, such as a variable of the environment or a program's output, stands in a value as ${NAME}.
#pragma once

#include <map>
#include <optional>

#include "io/shell/syntax.hpp"

namespace ranksweep::shell {

using Words = std::vector<std::string>;
using Texts = std::map<std::string, std::string>;

struct Command {
  std::string where;  // file and line
  Words words;
};

// A condition that hung on something unknown. An unknown value is guessed to be empty, a file to exist, and a program
// to succeed.
struct Guess {
  std::string where;
  std::string cause;  // such as "${SIZE}"
};

struct Outcome {
  std::vector<Command> commands;                                 // but for the shell's own
  std::vector<std::pair<std::string, std::string>> last_values;  // of the variables, in the order of their first use
  Texts files;                                                   // that it would write, by name
  std::vector<Guess> guesses;
  Words unread_files;  // that it sources
};

// The first ${NAME} in a value, or nothing.
std::string first_unknown(std::string_view value);

class Script {
 public:
  // The variables in `pinned` keep their values whatever the script assigns. "1" is its first argument.
  Script(std::string text, std::string path, Texts pinned);

  // With `flipped`, the guess of that number goes the other way. Throws InputError for a script past its limits.
  Outcome follow(std::optional<std::size_t> flipped = {});
  // A file that the script writes, or else one that lies beside it or in the working folder.
  std::optional<std::string> read(const Outcome& outcome, const std::string& path,
                                  const std::string& folder = "") const;

 private:
  friend class Shell;
  const Syntax& parsed(const std::string& text, const std::string& name);

  std::string text_;
  std::string path_;
  Texts pinned_;
  std::map<std::string, Syntax> trees_;  // by their text
};

}  // namespace ranksweep::shell
