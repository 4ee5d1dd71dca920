// Declares a program's commands. It keeps CLI11, which is slow to compile, out of every other file.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "io/format/table.hpp"

namespace CLI {
class App;
}

namespace ranksweep::cli {

enum class Need { optional, required };

// `names` is "-o,--output" for an option, or a bare word such as "SPEC" for a positional argument.
// A target's value at the time of the call is its default, and the target must live as long as the action.
class Command {
 public:
  Command(CLI::App& app, const std::optional<std::string>& spec_text) : app_(app), spec_text_(spec_text) {}

  // What a host gives in place of a spec's file.
  const std::optional<std::string>& spec_text() const { return spec_text_; }

  void option(const std::string& names, std::string& target, const std::string& help, Need need = Need::optional);
  void option(const std::string& names, std::int64_t& target, const std::string& help, std::int64_t least = 0);
  void option(const std::string& names, double& target, const std::string& help);
  void option(const std::string& names, std::optional<std::int64_t>& target, const std::string& help,
              std::int64_t least = 0);
  void option(const std::string& names, std::optional<double>& target, const std::string& help);
  void option(const std::string& names, std::optional<std::string>& target, const std::string& help);
  // One value each time that it is given: --set a=1 --set b=2.
  void repeated(const std::string& names, std::vector<std::string>& target, const std::string& help);
  // Every value up to the next option: --baseline a b c, or the positional INPUT...
  void list(const std::string& names, std::vector<std::string>& target, const std::string& help,
            Need need = Need::optional);
  void choice(const std::string& names, std::string& target, const std::vector<std::string>& choices,
              const std::string& help, Need need = Need::optional);
  void flag(const std::string& names, bool& target, const std::string& help);
  void format(format::Format& target);
  // A command line for the foot of --help.
  void example(const std::string& line);

 private:
  CLI::App& app_;
  const std::optional<std::string>& spec_text_;
};

// Does a command's work. It ends early by throwing one of the errors in io/text/errors.hpp.
using Action = std::function<void()>;

// A constant of this type in a program's folder adds a command to it. Help lists commands by `order`.
struct CommandRegistration {
  CommandRegistration(int order, const char* name, const char* summary, Action (*define)(Command&)) noexcept;
};

// Runs the command that the arguments name, and returns the exit status.
int run_program(const std::string& name, const std::string& description, int argc, char** argv);

// For a host (io/text/host.hpp). The first word names a command of either program.
void run_command(const std::vector<std::string>& words, const std::optional<std::string>& spec_text);

// The running program's name and arguments, quoted for a shell.
const std::string& command_line();

}  // namespace ranksweep::cli
