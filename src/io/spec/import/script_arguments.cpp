// Finds the command of a launch script that starts the training.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

#include "io/spec/import/argument_sources.hpp"
#include "io/spec/import/flag_classes.hpp"
#include "io/text/errors.hpp"
#include "io/text/text.hpp"

namespace ranksweep::spec {
namespace {

constexpr std::size_t kMostGuessesChecked = 100;

bool is_flag(std::string_view word) { return word.starts_with("--") && word.size() > 2; }

bool is_launch(const shell::Command& command) {
  return !is_flag(command.words[0]) && std::ranges::any_of(command.words, [](const std::string& word) {
    const std::string name = word.substr(0, word.find('='));
    return is_flag(word) && (same_word(name, "num-layers") || same_word(name, "hidden-size") ||
                             same_word(name, "micro-batch-size") || same_word(name, "seq-length"));
  });
}

// Without what srun, docker and their like take before the training's own launcher.
shell::Words from_launcher(const shell::Words& words) {
  const auto launcher = std::ranges::find_if(words, [](const std::string& word) {
    const std::string name = word.substr(word.rfind('/') + 1);
    return name == "torchrun" || name == "deepspeed" || name.starts_with("python") || name.ends_with(".py");
  });
  return {launcher == words.end() ? words.begin() : launcher, words.end()};
}

struct Launch {
  shell::Words words;
  std::vector<std::string> places;  // of each different launch
};

// Lines that start with a flag belong to a list, or have lost their backslash.
Launch launch_of(const shell::Outcome& outcome) {
  Launch launch;
  std::set<shell::Words> seen;
  shell::Words loose;
  for (const shell::Command& command : outcome.commands) {
    if (is_flag(command.words[0])) loose.insert(loose.end(), command.words.begin(), command.words.end());
    if (!is_launch(command) || !seen.insert(from_launcher(command.words)).second) continue;
    if (launch.places.empty()) launch.words = from_launcher(command.words);
    launch.places.push_back(command.where);
  }
  launch.words.insert(launch.words.end(), loose.begin(), loose.end());
  return launch;
}

// Each flag that matters, with its value.
std::set<std::string> telling_flags(const shell::Words& words) {
  std::set<std::string> flags;
  for (std::size_t index = 0; index < words.size(); ++index) {
    const std::string& word = words[index];
    if (!is_flag(word) || class_of_flag(word.substr(2, word.find('=') - 2)) == FlagClass::harmless) continue;
    flags.insert(index + 1 < words.size() && !is_flag(words[index + 1]) ? word + " " + words[index + 1] : word);
  }
  return flags;
}

std::string setting_advice(const std::string& unknown) {
  if (!unknown.starts_with("${") || unknown == "${_}") return "";
  return fmt::format("; give it with --set env.{}=VALUE", unknown.substr(2, unknown.size() - 3));
}

void warn_of_guesses(shell::Script& script, const shell::Outcome& outcome, const shell::Words& words) {
  const std::set<std::string> taken = telling_flags(words);
  std::set<std::string> causes;
  for (std::size_t index = 0; index < std::min(outcome.guesses.size(), kMostGuessesChecked); ++index) {
    const shell::Guess& guess = outcome.guesses[index];
    if (causes.contains(guess.cause)) continue;
    const std::set<std::string> other = telling_flags(launch_of(script.follow(index)).words);
    std::vector<std::string> moved;
    std::ranges::set_symmetric_difference(taken, other, std::back_inserter(moved));
    if (other.empty() || moved.empty()) continue;
    for (std::string& flag : moved) flag.resize(std::min(flag.size(), flag.find_first_of(" =")));
    moved.erase(std::unique(moved.begin(), moved.end()), moved.end());
    causes.insert(guess.cause);
    text::warn(fmt::format("{}: the script is not run, so {} is not known and is taken as {}. It decides {}{}",
                           guess.where, guess.cause, guess.cause.starts_with('$') ? "empty" : "true",
                           text::joined(moved), setting_advice(guess.cause)));
  }
  if (outcome.guesses.size() > kMostGuessesChecked)
    text::warn(fmt::format("{}: this and later conditions are guessed", outcome.guesses[kMostGuessesChecked].where));
}

// An unknown word that is no flag's value may stand for any flags.
void warn_of_unknown_words(const shell::Words& words, const shell::Outcome& outcome, const Origin& origin) {
  const auto program = std::ranges::find_if(words, [](const std::string& word) { return word.ends_with(".py"); });
  std::string flag;
  for (auto word = program == words.end() ? words.begin() : program; word != words.end(); ++word) {
    const bool is_value = !flag.empty() && (word[-1] == flag || flag.ends_with("path"));
    if (is_flag(*word)) flag = *word;
    if (word->empty() || shell::first_unknown(*word) != *word || is_value) continue;
    const std::string unread = text::joined(outcome.unread_files);
    text::warn(fmt::format("{}: {} is not known, so any flags in it are left out{}{}", origin.source->name, *word,
                           unread.empty() ? "" : fmt::format(" (it may come from {}, which was not found)", unread),
                           setting_advice(*word)));
  }
}

// A flag gets the line where it is written, and its values go with it.
std::vector<Node> located_words(const shell::Words& words, std::string_view script, Origin origin) {
  const std::vector<std::string> lines = text::split(script, '\n');
  std::vector<Node> nodes;
  for (const std::string& word : words) {
    if (is_flag(word)) {
      const std::string name = word.substr(0, word.find('='));
      const auto line =
          std::ranges::find_if(lines, [&](const std::string& each) { return each.find(name) < each.find('#'); });
      origin.line = line == lines.end() ? 0 : static_cast<int>(line - lines.begin()) + 1;
    }
    // One that is quoted together with its value is split by whatever evaluates it next.
    const std::size_t gap = is_flag(word) ? word.find_first_of(" =") : std::string::npos;
    const bool is_joined = gap != std::string::npos && word[gap] == ' ';
    for (const Node& part : is_joined ? plain_words(word, origin) : std::vector{scalar_node(word, origin)})
      nodes.push_back(scalar_node(part.text, origin));
  }
  return nodes;
}

}  // namespace

bool needs_shell(std::string_view text) {
  return std::ranges::any_of(text::split(text, '\n'), [](const std::string& whole) {
    const std::string_view line = text::trimmed(std::string_view(whole).substr(0, whole.find('#')));
    const std::string_view first = line.substr(0, line.find_first_of(" \t"));
    const auto is_keyword = [&](std::string_view word) { return first == word; };
    const bool assigns = !first.starts_with('-') && first.find('=') != std::string_view::npos && first[0] != '=';
    return assigns || line.find('$') != std::string_view::npos ||
           std::ranges::any_of(std::array{"if", "case", "for", "source", ".", "cat", "export", "eval", "bash"},
                               is_keyword);
  });
}

ArgumentList script_arguments(const std::string& text, const Origin& origin, const shell::Texts& variables) {
  const std::string& path = origin.source->name;
  shell::Script script(text, path, variables);
  const shell::Outcome outcome = script.follow();
  Launch launch = launch_of(outcome);
  for (const auto& [name, value] : variables) {
    if (text.find(name) == std::string::npos)
      text::warn(fmt::format("{}: the script itself does not use {}", path, name));
  }
  if (launch.places.size() > 1) {
    text::warn(fmt::format("{}: this is the first of {} different launches, and the only one that is read",
                           launch.places[0], launch.places.size()));
  }
  warn_of_guesses(script, outcome, launch.words);
  std::vector<std::string> holders;
  for (const auto& [name, value] : outcome.last_values) {
    if (!launch.places.empty() ||
        (!value.starts_with("--") && value.find(" --") == std::string::npos && value.find("\n--") == std::string::npos))
      continue;
    holders.push_back(name);
    for (Node& word : plain_words(value, origin)) launch.words.push_back(std::move(word.text));
  }
  if (!holders.empty()) {
    text::warn(fmt::format("{}: no command in it starts the training, so the flags in {} are read", path,
                           text::joined(holders)));
  }
  warn_of_unknown_words(launch.words, outcome, origin);
  ArgumentList flags;
  flags.add_words(located_words(launch.words, text, origin));
  add_deepspeed_config(flags, script, outcome);
  return flags;
}

}  // namespace ranksweep::spec
