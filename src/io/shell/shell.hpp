// One pass through a script. Each of this folder's other sources has one group of its functions.
#pragma once

#include <cstdint>
#include <span>

#include "io/shell/script.hpp"

namespace ranksweep::shell {

inline constexpr std::size_t kLongestValue = std::size_t{1} << 20;
// An unknown value that has no variable's name yet.
inline constexpr std::string_view kAnonymous = "${_}";

class Shell {
 public:
  Shell(Script& script, std::optional<std::size_t> flipped) : script_(script), flipped_(flipped) {}
  Outcome run();

 private:
  // A plain variable has the one key "0".
  struct Variable {
    std::vector<std::pair<std::string, std::string>> entries;
    bool is_map = false;
  };
  enum class Jump : std::uint8_t { none, next_turn, out_of_loop, out_of_function, out_of_script };
  // An integer, or the unknown value that it depends on.
  struct Integer {
    std::int64_t value = 0;
    std::string unknown;

    std::string text() const { return unknown.empty() ? std::to_string(value) : unknown; }
  };
  using Arguments = std::span<const std::string>;

  // statements.cpp. Each returns whether the command succeeded.
  bool run_all(const Syntax& statements);
  bool run_condition(const Syntax& statements);
  bool run_statement(const Syntax& statement);
  bool run_command(const Syntax& command);
  bool run_pair(const Syntax& pair);
  bool run_if(const Syntax& clause);
  bool run_case(const Syntax& clause);
  bool run_for(const Syntax& clause);
  bool run_while(const Syntax& clause);
  bool run_turn(const Syntax& body);  // false when the loop ends
  bool run_text(const std::string& text, const std::string& name);
  std::string output_of(const Syntax& statements);
  std::string where() const;
  [[noreturn]] void refuse(std::string_view limit) const;

  // commands.cpp
  bool call(const Words& words);
  bool call_function(const Syntax& body, Arguments arguments);
  std::optional<bool> call_builtin(const std::string& name, Arguments arguments);
  bool print_output(const std::string& name, Arguments arguments);  // false when it is not known
  bool call_nested_script(const Words& words);
  bool run_file(const std::string& path, Arguments arguments, bool is_sourced);
  void read_batch_options();

  // variables.cpp
  void assign(const Syntax& assignment);
  void declare(const Syntax& clause);
  void set(const std::string& name, std::string value, const std::string& key = "0", bool appends = false);
  Variable& variable(const std::string& name);
  std::string key_of(const std::string& name, const Syntax& index);
  std::optional<Words> look_up(const std::string& name, const std::string& key = "0") const;

  // expansion.cpp
  Words fields_of(const Syntax& words);
  std::string text_of(const Syntax& word, bool is_document = false);
  void expand(const Syntax& part, bool is_quoted, Words& fields, bool& is_open);
  Words values_of(const Syntax& part);
  Words parameter(const Syntax& expansion);
  Words with_default(const Syntax& expansion, const std::string& name, std::optional<Words> values);
  void edit(const Syntax& expansion, std::string& value);

  // conditions.cpp
  Integer evaluate(const Syntax& expression);
  Integer evaluate(const std::string& expression);
  Integer combine(const Syntax& expression);
  void list_test(const Syntax& test, Words& words);
  bool test(Arguments words);
  bool test_term(Arguments& words, std::string& doubt);
  bool test_any(Arguments& words, std::string& doubt);
  bool holds(const Integer& integer) { return decide(integer.value != 0, integer.unknown); }
  // With a cause for doubt, it is a guess.
  bool decide(bool likeliest, const std::string& doubt);

  Script& script_;
  std::optional<std::size_t> flipped_;
  Outcome outcome_;
  std::map<std::string, Variable> variables_;
  Words variable_order_;
  std::map<std::string, const Syntax*> functions_;
  std::vector<std::pair<std::string, std::optional<Variable>>> shadowed_;  // by `local`
  Words arguments_;
  std::string file_;
  std::string folder_;  // after `cd`
  std::string input_;   // of the command in hand
  std::string output_;
  Jump jump_ = Jump::none;
  bool is_condition_ = false;
  int line_ = 0;
  int depth_ = 0;
  int steps_ = 0;
};

std::string without_unknowns(std::string value);
bool matches(const std::string& pattern, const std::string& text);

}  // namespace ranksweep::shell
