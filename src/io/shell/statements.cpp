// Lists, branches, loops and redirections.
#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "io/shell/shell.hpp"
#include "io/text/errors.hpp"
#include "io/text/text.hpp"

namespace ranksweep::shell {
namespace {

constexpr int kMostSteps = 100'000;
constexpr int kDeepestCall = 200;
// A loop that waits, or starts the job again, says nothing new after these.
constexpr int kMostTurns = 1000;

}  // namespace

Outcome Shell::run() {
  file_ = script_.path_;
  for (const auto& [name, value] : script_.pinned_) {
    const std::size_t place = name.find_first_not_of("0123456789") == std::string::npos ? std::stoul(name) : 0;
    while (arguments_.size() < place) arguments_.push_back(fmt::format("${{{}}}", arguments_.size() + 1));
    (place > 0 ? arguments_[place - 1] : variable(name).entries.emplace_back("0", "").second) = value;
  }
  read_batch_options();
  run_all(script_.parsed(script_.text_, file_)["Stmts"]);
  for (const std::string& name : variable_order_) {
    if (const std::optional<Words> values = look_up(name, "@"))
      outcome_.last_values.emplace_back(name, text::joined(*values, " "));
  }
  return std::move(outcome_);
}

std::string Shell::where() const { return fmt::format("{}:{}", file_, line_); }

void Shell::refuse(std::string_view limit) const {
  throw text::InputError(
      fmt::format("{}: the script passes the limit of {}; give its arguments as a list", where(), limit));
}

bool Shell::run_all(const Syntax& statements) {
  bool succeeded = true;
  for (const Syntax& statement : statements.members) {
    if (jump_ == Jump::none) succeeded = run_statement(statement);
  }
  return succeeded;
}

bool Shell::run_condition(const Syntax& statements) {
  const bool was_condition = std::exchange(is_condition_, true);
  const bool succeeded = statements.has("Cmd") ? run_statement(statements) : run_all(statements);
  is_condition_ = was_condition;
  return succeeded;
}

bool Shell::run_statement(const Syntax& statement) {
  line_ = statement.line;
  if (++steps_ > kMostSteps) refuse("100,000 commands");
  if (++depth_ > kDeepestCall) refuse("200 nested commands");
  std::string target;
  bool appends = false;
  for (const Syntax& redirection : statement["Redirs"].members) {
    const std::string& kind = redirection.text;
    const std::string word = text_of(redirection["Word"]);
    if (kind.starts_with("<<")) {
      const bool is_literal = redirection["Word"]["Parts"]["0"].type != "Lit";
      input_ = kind == "<<<" ? word
               : is_literal  ? redirection["Hdoc"]["Parts"]["0"].text
                             : text_of(redirection["Hdoc"], true);
    } else if (kind == "<") {
      input_ = script_.read(outcome_, word, folder_).value_or(std::string(kAnonymous));
    } else if ((kind == ">" || kind == ">>") && redirection["N"].text != "2") {
      target = std::filesystem::path(word).lexically_normal();
      appends = kind == ">>";
    }
  }
  const std::size_t printed = output_.size();
  const bool succeeded = run_command(statement["Cmd"]);
  if (!target.empty()) {
    std::string& contents = outcome_.files[target];
    contents = (appends ? contents : "") + output_.substr(printed);
    output_.resize(printed);
    if (contents.size() > kLongestValue) refuse("1 MiB in a file");
  }
  input_.clear();
  --depth_;
  return succeeded != statement.has("Negated");
}

bool Shell::run_command(const Syntax& command) {
  const std::string& type = command.type;
  if (type == "CallExpr") {
    const int line = line_;
    const Words words = fields_of(command["Args"]);
    for (const Syntax& assignment : command["Assigns"].members) assign(assignment);
    line_ = line;
    return words.empty() || call(words);
  }
  if (type == "BinaryCmd") return run_pair(command);
  if (type == "IfClause") return run_if(command);
  if (type == "CaseClause") return run_case(command);
  if (type == "ForClause") return run_for(command);
  if (type == "WhileClause") return run_while(command);
  if (type == "Block") return run_all(command["Stmts"]);
  if (type == "TimeClause") return run_statement(command["Stmt"]);
  if (type == "ArithmCmd") return holds(evaluate(command["X"]));
  if (type == "TestClause") {
    Words words;
    list_test(command["X"], words);
    return test(words);
  }
  if (type == "Subshell") output_ += output_of(command["Stmts"]);
  if (type == "FuncDecl") functions_[command["Name"].text] = &command["Body"];
  if (type == "DeclClause") declare(command);
  for (const Syntax& expression : command["Exprs"].members) evaluate(expression);
  return true;
}

bool Shell::run_pair(const Syntax& pair) {
  if (pair.text == "&&" || pair.text == "||") {
    const bool first = run_condition(pair["X"]);
    return first == (pair.text == "&&") && jump_ == Jump::none ? run_statement(pair["Y"]) : first;
  }
  const std::size_t printed = output_.size();
  run_statement(pair["X"]);
  input_ = output_.substr(printed);
  output_.resize(printed);
  return run_statement(pair["Y"]);
}

bool Shell::run_if(const Syntax& clause) {
  if (run_condition(clause["Cond"])) return run_all(clause["Then"]);
  return !clause.has("Else") || run_if(clause["Else"]);
}

bool Shell::run_case(const Syntax& clause) {
  const std::string subject = text_of(clause["Word"]);
  const std::string doubt = first_unknown(subject);
  for (const Syntax& item : clause["Items"].members) {
    const bool is_match = std::ranges::any_of(item["Patterns"].members, [&](const Syntax& pattern) {
      return matches(text_of(pattern), without_unknowns(subject));
    });
    if (decide(is_match, doubt)) return run_all(item["Stmts"]);
  }
  return true;
}

bool Shell::run_turn(const Syntax& body) {
  run_all(body);
  const Jump jump = jump_;
  if (jump <= Jump::out_of_loop) jump_ = Jump::none;
  return jump <= Jump::next_turn;
}

bool Shell::run_for(const Syntax& clause) {
  const Syntax& loop = clause["Loop"];
  if (loop.type == "WordIter") {
    for (const std::string& item : loop.has("Items") ? fields_of(loop["Items"]) : Words(arguments_)) {
      set(loop["Name"].text, item);
      if (!run_turn(clause["Do"])) break;
    }
    return true;
  }
  evaluate(loop["Init"]);
  for (int turn = 0; turn < kMostTurns; ++turn, evaluate(loop["Post"])) {
    // With an unknown count, one turn shows what the loop does.
    const Integer goes_on = evaluate(loop["Cond"]);
    if (!(goes_on.unknown.empty() ? goes_on.value != 0 : turn == 0) || !run_turn(clause["Do"])) break;
  }
  return true;
}

bool Shell::run_while(const Syntax& clause) {
  for (int turn = 0; turn < kMostTurns; ++turn) {
    const std::size_t guesses = outcome_.guesses.size();
    if (run_condition(clause["Cond"]) == clause.has("Until")) break;
    if (!run_turn(clause["Do"]) || outcome_.guesses.size() > guesses) break;
  }
  return true;
}

bool Shell::run_text(const std::string& text, const std::string& name) {
  const Syntax& tree = script_.parsed(text, name);
  const std::string file = std::exchange(file_, name);
  const bool succeeded = run_all(tree["Stmts"]);
  file_ = file;
  return succeeded;
}

// As in a subshell, what they assign is forgotten.
std::string Shell::output_of(const Syntax& statements) {
  const std::map<std::string, Variable> variables = variables_;
  const std::string folder = folder_;
  const std::string input = input_;
  const std::string earlier = std::exchange(output_, {});
  const bool was_condition = std::exchange(is_condition_, false);
  run_all(statements);
  variables_ = variables;
  folder_ = folder;
  input_ = input;
  is_condition_ = was_condition;
  jump_ = Jump::none;
  return std::exchange(output_, earlier);
}

}  // namespace ranksweep::shell
