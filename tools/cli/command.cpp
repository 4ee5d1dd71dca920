#include "cli/command.hpp"

#include <fmt/core.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <charconv>
#include <cmath>
#include <cstdio>
#include <map>
#include <sstream>

#include "cli/completion.hpp"
#include "core/base/enum_names.hpp"
#include "io/output/streams.hpp"
#include "io/text/errors.hpp"
#include "io/text/input_log.hpp"
#include "io/text/text.hpp"
#include "io/text/version.hpp"

namespace ranksweep::cli {
namespace {

struct Registered {
  const char* name;
  const char* summary;
  Action (*define)(Command&);
};

std::multimap<int, Registered>& registry() {
  static std::multimap<int, Registered> commands;
  return commands;
}

std::string& stored_command_line() {
  static std::string line;
  return line;
}

double parse_real(const std::string& names, const std::string& text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(number)) {
    throw text::InputError(fmt::format("{}: '{}' is not a number", names, text));
  }
  return number;
}

std::int64_t parse_whole(const std::string& names, std::string text, std::int64_t least) {
  constexpr double kLargestExact = 9e15;
  std::erase(text, '_');
  const double number = parse_real(names, text);
  if (number != std::floor(number) || number < static_cast<double>(least) || number > kLargestExact) {
    throw text::InputError(fmt::format("{}: '{}' will not do; give a whole number of at least {}", names, text, least));
  }
  return static_cast<std::int64_t>(number);
}

std::string parse_choice(const std::string& names, const std::string& text, const std::vector<std::string>& choices) {
  for (const std::string& choice : choices) {
    if (text::lower_case(choice) == text::lower_case(text)) return choice;
  }
  throw text::InputError(fmt::format("{}: '{}' is not known; {}", names, text, text::suggestion(text, choices)));
}

CLI::Option* add_parsed(CLI::App& app, const std::string& names, const std::string& help, const std::string& type,
                        const std::function<void(const std::string&)>& store) {
  return app.add_option_function<std::string>(names, store, help)->type_name(type);
}

CommandWords words_of(const CLI::App& command) {
  CommandWords words{command.get_name(), {}};
  for (const CLI::Option* option : command.get_options()) {
    for (const std::string& name : option->get_lnames()) {
      const std::string type = option->get_type_name();
      words.options.push_back(
          {"--" + name, type.find('|') == std::string::npos ? "" : text::joined(text::split(type, '|'), " ")});
    }
  }
  return words;
}

// Names the nearest command or option, which CLI11's own message does not.
void reject_unknown_words(const CLI::App& app, const std::vector<CommandWords>& commands) {
  const std::vector<std::string> unknown = app.remaining(true);
  if (unknown.empty()) return;
  const std::string word = unknown.front().substr(0, unknown.front().find('='));
  std::vector<std::string> choices;
  if (app.get_subcommands().empty()) {
    for (const CommandWords& command : commands) choices.push_back(command.name);
    throw text::InputError(fmt::format("unknown command '{}'; {}", word, text::suggestion(word, choices)));
  }
  const CommandWords command = words_of(*app.get_subcommands().front());
  if (!word.starts_with('-')) {
    throw text::InputError(
        fmt::format("unexpected argument '{}'; see '{} {} --help'", word, app.get_name(), command.name));
  }
  for (const OptionWords& option : command.options) choices.push_back(option.name);
  throw text::InputError(
      fmt::format("'{}' has no option '{}'; {}", command.name, word, text::suggestion(word, choices)));
}

int parse_and_run(const std::string& name, const std::string& description, int argc, char** argv) {
  CLI::App app(description, name);
  app.set_version_flag("--version", fmt::format("{} {} ({})", name, text::program_version(), text::program_revision()));
  bool wants_completion = false;
  app.add_flag("--bash-completion", wants_completion, "Print a script that completes commands in bash");
  app.require_subcommand(0, 1);
  app.allow_extras();
  std::map<std::string, Action> actions;
  std::vector<CommandWords> words;
  for (const auto& [order, registered] : registry()) {
    CLI::App* subcommand = app.add_subcommand(registered.name, registered.summary);
    const std::optional<std::string> no_text;
    Command command(*subcommand, no_text);
    actions[registered.name] = registered.define(command);
    words.push_back(words_of(*subcommand));
  }
  app.footer(fmt::format("'{} COMMAND --help' lists a command's options, with an example.", name));

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() == 0) {
      // Help and the version pass through format::print, which notices a failed write.
      std::ostringstream answer;
      app.exit(error, answer);
      format::print(answer.str());
      return 0;
    }
    reject_unknown_words(app, words);
    const std::string command = app.get_subcommands().empty() ? "" : " " + app.get_subcommands().front()->get_name();
    throw text::InputError(fmt::format("{}; see '{}{} --help'", error.what(), name, command));
  }
  reject_unknown_words(app, words);
  if (wants_completion) {
    format::print(bash_completion(name, words));
    return 0;
  }
  if (app.get_subcommands().empty()) {
    std::fputs(app.help().c_str(), stderr);
    return text::kExitBadInput;
  }
  actions.at(app.get_subcommands().front()->get_name())();
  return 0;
}

}  // namespace

void Command::option(const std::string& names, std::string& target, const std::string& help, Need need) {
  app_.add_option(names, target, help)->required(need == Need::required)->default_str(target);
}

void Command::option(const std::string& names, std::int64_t& target, const std::string& help, std::int64_t least) {
  add_parsed(app_, names, help, "N", [&target, names, least](const std::string& text) {
    target = parse_whole(names, text, least);
  })->default_str(target == 0 ? "" : std::to_string(target));
}

void Command::option(const std::string& names, double& target, const std::string& help) {
  add_parsed(app_, names, help, "X", [&target, names](const std::string& text) {
    target = parse_real(names, text);
  })->default_str(fmt::format("{}", target));
}

void Command::option(const std::string& names, std::optional<std::int64_t>& target, const std::string& help,
                     std::int64_t least) {
  add_parsed(app_, names, help, "N",
             [&target, names, least](const std::string& text) { target = parse_whole(names, text, least); });
}

void Command::option(const std::string& names, std::optional<double>& target, const std::string& help) {
  add_parsed(app_, names, help, "X", [&target, names](const std::string& text) { target = parse_real(names, text); });
}

void Command::option(const std::string& names, std::optional<std::string>& target, const std::string& help) {
  add_parsed(app_, names, help, "TEXT", [&target](const std::string& text) { target = text; });
}

void Command::repeated(const std::string& names, std::vector<std::string>& target, const std::string& help) {
  app_.add_option(names, target, help)->allow_extra_args(false);
}

void Command::list(const std::string& names, std::vector<std::string>& target, const std::string& help, Need need) {
  app_.add_option(names, target, help)->required(need == Need::required);
}

void Command::choice(const std::string& names, std::string& target, const std::vector<std::string>& choices,
                     const std::string& help, Need need) {
  const auto store = [&target, names, choices](const std::string& text) {
    target = parse_choice(names, text, choices);
  };
  add_parsed(app_, names, help, text::joined(choices, "|"), store)
      ->required(need == Need::required)
      ->default_str(target);
}

void Command::flag(const std::string& names, bool& target, const std::string& help) {
  app_.add_flag(names, target, help);
}

void Command::format(format::Format& target) {
  const auto names = names_of(format::Format{});
  const std::vector<std::string> choices(names.begin(), names.end());
  add_parsed(app_, "--format", "How to print the result", text::joined(choices, "|"),
             [&target, choices](const std::string& text) {
               target = *enum_named<format::Format>(parse_choice("--format", text, choices));
             });
}

void Command::example(const std::string& line) {
  app_.footer((app_.get_footer().empty() ? "Example:" : app_.get_footer()) + "\n  " + line);
}

// NOLINTNEXTLINE(bugprone-exception-escape): it runs before main, where running out of memory is fatal anyway.
CommandRegistration::CommandRegistration(int order, const char* name, const char* summary,
                                         Action (*define)(Command&)) noexcept {
  registry().emplace(order, Registered{name, summary, define});
}

int run_program(const std::string& name, const std::string& description, int argc, char** argv) {
  stored_command_line() = name;
  for (int index = 1; index < argc; ++index) stored_command_line() += " " + text::shell_word(argv[index]);
  const auto fail = [&](const std::exception& error, int status) {
    // An empty message means that another rank of the job has already said why, or that nothing needs saying.
    if (*error.what() != '\0') output::announce(fmt::format("{}: {}", name, error.what()));
    return status;
  };
  try {
    output::guard_standard_streams();
    const text::InputLog inputs;
    return parse_and_run(name, description, argc, argv);
  } catch (const text::InputError& error) {
    return fail(error, text::kExitBadInput);
  } catch (const text::Stopped& error) {
    return fail(error, text::kExitStopped);
  } catch (const std::exception& error) {
    return fail(error, text::kExitFailed);
  }
}

void run_command(const std::vector<std::string>& words, const std::optional<std::string>& spec_text) {
  const auto found = std::ranges::find(registry(), words.at(0), [](const auto& entry) { return entry.second.name; });
  if (found == registry().end()) throw text::InputError(fmt::format("unknown command '{}'", words[0]));
  CLI::App app("", "ranksweep");
  app.allow_extras()->set_help_flag();
  Command command(*app.add_subcommand(words[0]), spec_text);
  const Action action = found->second.define(command);
  try {
    app.parse(std::vector(words.rbegin(), words.rend()));
  } catch (const CLI::ParseError& error) {
    reject_unknown_words(app, {});
    throw text::InputError(error.what());
  }
  reject_unknown_words(app, {});
  action();
}

const std::string& command_line() { return stored_command_line(); }

}  // namespace ranksweep::cli
