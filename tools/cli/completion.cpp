#include "cli/completion.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "io/text/text.hpp"

namespace ranksweep::cli {

std::string bash_completion(const std::string& program, const std::vector<CommandWords>& commands) {
  std::vector<std::string> names;
  std::string cases;
  for (const CommandWords& command : commands) {
    names.push_back(command.name);
    std::vector<std::string> options;
    for (const OptionWords& option : command.options) {
      options.push_back(option.name);
      if (option.choices.empty()) continue;
      cases += fmt::format("    '{} {} '*) words='{}' ;;\n", command.name, option.name, option.choices);
    }
    cases += fmt::format("    '{} '*' -'*) words='{}' ;;\n", command.name, text::joined(options, " "));
  }
  std::string function = "_" + program;
  std::ranges::replace(function, '-', '_');
  return fmt::format(R"({0}() {{
  local typed=${{COMP_WORDS[COMP_CWORD]}} words=
  case "${{COMP_WORDS[1]}} ${{COMP_WORDS[COMP_CWORD - 1]}} $typed" in
{1}  esac
  ((COMP_CWORD > 1)) || words='{2} --help --version'
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$typed")
}}
complete -o default -F {0} {3}
)",
                     function, cases, text::joined(names, " "), program);
}

}  // namespace ranksweep::cli
