// Simple commands: functions, the builtins, scripts within the script, and the few programs whose output is plain.
#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "io/shell/shell.hpp"
#include "io/text/text.hpp"

namespace ranksweep::shell {
namespace {

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::count(words, word) > 0;
}

std::string joined(std::span<const std::string> words) { return text::joined({words.begin(), words.end()}, " "); }

bool is_shell(const std::string& word) {
  return is_one_of(std::filesystem::path(word).filename().string(), {"bash", "sh", "sbatch"});
}

}  // namespace

bool Shell::call(const Words& words) {
  const Arguments arguments = Arguments(words).subspan(1);
  if (const auto function = functions_.find(words[0]); function != functions_.end())
    return call_function(*function->second, arguments);
  if (const std::optional<bool> succeeded = call_builtin(words[0], arguments)) return *succeeded;
  if (output_.size() > kLongestValue) refuse("1 MiB of output");
  if (print_output(words[0], arguments) || call_nested_script(words)) return true;
  outcome_.commands.push_back({where(), words});
  output_ += fmt::format("{}\n", kAnonymous);
  return decide(true, is_condition_ ? fmt::format("whether '{}' succeeds", words[0]) : "");
}

bool Shell::call_function(const Syntax& body, Arguments arguments) {
  const Words outer = std::exchange(arguments_, Words(arguments.begin(), arguments.end()));
  const std::size_t shadowed = shadowed_.size();
  const bool succeeded = run_statement(body);
  for (; shadowed_.size() > shadowed; shadowed_.pop_back()) {
    const auto& [name, earlier] = shadowed_.back();
    variables_.erase(name);
    if (earlier) variables_.emplace(name, *earlier);
  }
  arguments_ = outer;
  if (jump_ == Jump::out_of_function) jump_ = Jump::none;
  return succeeded;
}

std::optional<bool> Shell::call_builtin(const std::string& name, Arguments arguments) {
  if (name == "[" || name == "test")
    return test(arguments.first(arguments.size() - (name == "[" && !arguments.empty())));
  if (name == "eval") return run_text(joined(arguments), where() + ": eval");
  if (is_one_of(name, {"false", "getopts", "read"})) {
    if (name == "read" && !arguments.empty()) set(arguments.back(), input_.empty() ? std::string(kAnonymous) : input_);
    return false;
  }
  if (is_one_of(name, {"source", "."}) && !arguments.empty()) {
    if (!run_file(arguments[0], arguments.subspan(1), true)) outcome_.unread_files.push_back(arguments[0]);
  } else if (name == "cd" && !arguments.empty()) {
    folder_ = std::filesystem::path(folder_) / arguments.back();
  } else if (name == "shift") {
    const std::int64_t count = arguments.empty() ? 1 : evaluate(arguments[0]).value;
    arguments_.erase(arguments_.begin(),
                     arguments_.begin() + std::clamp<std::int64_t>(count, 0, std::ssize(arguments_)));
  } else if (name == "unset") {
    for (const std::string& each : arguments) set(each, "");
  } else if (is_one_of(name, {"continue", "break", "return"})) {
    jump_ = name == "continue" ? Jump::next_turn : name == "break" ? Jump::out_of_loop : Jump::out_of_function;
    return arguments.empty() || arguments[0] == "0";
  } else if (name == "exit") {
    // An early one mostly complains of arguments that the reader was not given.
    if (arguments.empty() || arguments[0] == "0") jump_ = outcome_.guesses.empty() ? Jump::out_of_script : Jump::none;
  } else if (!is_one_of(name, {"true", ":", "set", "trap", "wait"})) {
    return std::nullopt;
  }
  return true;
}

bool Shell::print_output(const std::string& name, Arguments arguments) {
  while (!arguments.empty() && is_one_of(arguments[0], {"-e", "-n", "-f", "-l", "--"}))
    arguments = arguments.subspan(1);
  const std::string first = arguments.empty() ? "" : arguments[0];
  std::string printed;
  if (name == "echo" || name == "printf") {
    const bool is_plain = name == "echo" || first.find('%') == std::string::npos;
    printed = is_plain ? joined(arguments) : first == "%s" ? joined(arguments.subspan(1)) : std::string(kAnonymous);
  } else if (name == "cat" || name == "tee") {
    printed = name == "tee" || first.empty() ? input_
                                             : script_.read(outcome_, first, folder_).value_or(std::string(kAnonymous));
    if (name == "tee") outcome_.files[std::filesystem::path(first).lexically_normal()] = input_;
  } else if (name == "expr" || name == "bc") {
    printed = evaluate(name == "bc" ? input_ : joined(arguments)).text();
  } else if (name == "dirname") {
    printed = first.find('/') == std::string::npos ? "." : std::filesystem::path(first).parent_path().string();
  } else if (name == "realpath" || name == "readlink") {
    printed = first;
  } else if (name == "pwd") {
    printed = folder_.empty() ? "." : folder_;
  } else {
    return false;
  }
  output_ += printed + '\n';
  return true;
}

// As in "srun bash -c COMMAND", "bash FILE", "sbatch <<END" and "./FILE.sh".
bool Shell::call_nested_script(const Words& words) {
  for (std::size_t index = 0; index < words.size(); ++index) {
    const Arguments rest = Arguments(words).subspan(index + 1);
    if (words[index].ends_with(".sh") && run_file(words[index], rest, false)) return true;
    if (!is_shell(words[index])) continue;
    const auto script = std::ranges::find_if(rest, [](const std::string& word) { return !word.starts_with('-'); });
    if (script == rest.end()) {
      if (!input_.empty()) run_text(std::exchange(input_, {}), where() + ": input");
      return true;
    }
    const bool is_inline = script != rest.begin() && script[-1].ends_with('c') && !script[-1].starts_with("--");
    if (is_inline) run_text(*script, where() + ": -c");
    if (is_inline || run_file(*script, {script + 1, rest.end()}, false)) return true;
  }
  return false;
}

bool Shell::run_file(const std::string& path, Arguments arguments, bool is_sourced) {
  // A script that submits itself again does nothing new.
  const auto name_of = [](const std::string& file) { return std::filesystem::path(file).filename(); };
  if (!is_sourced && name_of(path) == name_of(file_)) return true;
  const std::optional<std::string> text = script_.read(outcome_, path, folder_);
  if (!text) return false;
  const Words outer = arguments_;
  if (!is_sourced || !arguments.empty()) arguments_.assign(arguments.begin(), arguments.end());
  run_text(*text, path);
  arguments_ = outer;
  if (jump_ == Jump::out_of_function || !is_sourced) jump_ = Jump::none;
  return true;
}

// The variables that Slurm would set for the script's #SBATCH lines.
void Shell::read_batch_options() {
  for (std::string& line : text::split(script_.text_, '\n')) {
    if (!line.starts_with("#SBATCH")) continue;
    std::ranges::replace_if(line, [](char letter) { return letter == '=' || letter == '\t'; }, ' ');
    Words words = text::split(line, ' ');
    std::erase(words, "");
    for (std::size_t index = 1; index + 1 < words.size() && !words[index].starts_with('#'); ++index) {
      const std::string& option = words[index];
      const std::string count = words[index + 1].substr(words[index + 1].rfind(':') + 1);
      if (is_one_of(option, {"--nodes", "-N"})) {
        for (const char* name : {"SLURM_NNODES", "SLURM_JOB_NUM_NODES"}) set(name, count);
      } else if (is_one_of(option, {"--gpus-per-node", "--gres"})) {
        for (const char* name : {"SLURM_GPUS_PER_NODE", "SLURM_GPUS_ON_NODE"}) set(name, count);
      }
    }
  }
}

}  // namespace ranksweep::shell
