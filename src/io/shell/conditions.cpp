// Integer arithmetic, and the tests of [ ] and [[ ]].
#include <fmt/core.h>
#include <regex.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <utility>

#include "io/shell/shell.hpp"
#include "io/text/text.hpp"

namespace ranksweep::shell {
namespace {

constexpr int kDeepestExpression = 400;

// Empty where the shell would fail or overflow.
std::optional<std::int64_t> applied(std::string_view sign, std::int64_t left, std::int64_t right) {
  constexpr double kLargest = 9e18;
  const auto x = static_cast<double>(left);
  const auto y = static_cast<double>(right);
  const auto within = [](double rough) { return std::abs(rough) < kLargest; };
  if (sign == "+" && within(x + y)) return left + right;
  if (sign == "-" && within(x - y)) return left - right;
  if (sign == "*" && within(x * y)) return left * right;
  if ((sign == "/" || sign == "%") && right != 0 && within(x)) return sign == "/" ? left / right : left % right;
  const double power = sign == "**" ? std::pow(x, y) : std::ldexp(x, static_cast<int>(sign == "<<" ? y : -y));
  if ((sign == "**" || sign == "<<" || sign == ">>") && right >= 0 && within(power))
    return static_cast<std::int64_t>(power);
  const std::pair<std::string_view, bool> comparisons[] = {{"==", left == right},
                                                           {"!=", left != right},
                                                           {"<", left < right},
                                                           {"<=", left <= right},
                                                           {">", left > right},
                                                           {">=", left >= right},
                                                           {"-eq", left == right},
                                                           {"-ne", left != right},
                                                           {"-lt", left < right},
                                                           {"-le", left <= right},
                                                           {"-gt", left > right},
                                                           {"-ge", left >= right},
                                                           {"&&", left != 0 && right != 0},
                                                           {"||", left != 0 || right != 0}};
  for (const auto& [name, result] : comparisons) {
    if (sign == name) return result ? 1 : 0;
  }
  return sign == "," ? std::optional(right) : std::nullopt;
}

bool matches_regex(const std::string& pattern, const std::string& text) {
  constexpr std::size_t kLongestPattern = 200;
  regex_t compiled;
  // Counted repeats can make the compiled form huge.
  if (pattern.size() > kLongestPattern || std::ranges::count(pattern, '{') > 2 ||
      regcomp(&compiled, pattern.c_str(), REG_EXTENDED | REG_NOSUB) != 0)
    return false;
  const bool is_match = regexec(&compiled, text.c_str(), 0, nullptr, 0) == 0;
  regfree(&compiled);
  return is_match;
}

}  // namespace

bool Shell::decide(bool likeliest, const std::string& doubt) {
  if (doubt.empty()) return likeliest;
  outcome_.guesses.push_back({where(), doubt});
  return likeliest != (flipped_ == outcome_.guesses.size() - 1);
}

Shell::Integer Shell::evaluate(const std::string& expression) {
  const std::string plain(text::trimmed(expression));
  if (std::string unknown = first_unknown(plain); !unknown.empty()) return {.unknown = std::move(unknown)};
  Integer result;
  const char* end = plain.data() + plain.size();
  if (plain.empty() || std::from_chars(plain.data(), end, result.value).ptr == end) return result;
  if (++depth_ > kDeepestExpression) refuse("400 nested expressions");
  const auto in_name = [](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
  };
  const bool is_arithmetic = std::ranges::all_of(plain, [&](char letter) {
    return in_name(letter) || std::string_view(" +-*/%()<>=!").find(letter) != std::string_view::npos;
  });
  if (std::ranges::all_of(plain, in_name)) {
    result = evaluate(look_up(plain).value_or(Words{fmt::format("${{{}}}", plain)}).front());
  } else if (is_arithmetic) {
    result = evaluate(script_.parsed(fmt::format("(({}))", plain), where() + ": arithmetic")["Stmts"]["0"]["Cmd"]["X"]);
  } else {
    result.unknown = kAnonymous;
  }
  --depth_;
  return result;
}

Shell::Integer Shell::evaluate(const Syntax& expression) {
  if (expression.type == "ParenArithm") return evaluate(expression["X"]);
  if (expression.type == "BinaryArithm") return combine(expression);
  if (expression.type != "UnaryArithm") return evaluate(text_of(expression));
  const std::string& sign = expression.text;
  Integer operand = evaluate(expression["X"]);
  if (!operand.unknown.empty() || sign == "+") return operand;
  if (sign == "!") return {operand.value == 0 ? 1 : 0};
  if (sign == "-") return {applied("-", 0, operand.value).value_or(0)};
  const Integer stepped{applied(sign.substr(0, 1), operand.value, 1).value_or(0)};
  set(text_of(expression["X"]), stepped.text());
  return expression.has("Post") ? operand : stepped;
}

Shell::Integer Shell::combine(const Syntax& expression) {
  std::string sign = expression.text;
  const bool assigns = sign.ends_with('=') && sign != "==" && sign != "!=" && sign != "<=" && sign != ">=";
  if (assigns) sign.pop_back();
  const Integer left = sign.empty() ? Integer{} : evaluate(expression["X"]);
  if (sign == "?") return left.unknown.empty() ? evaluate(expression["Y"][left.value != 0 ? "X" : "Y"]) : left;
  const Integer right = evaluate(expression["Y"]);
  Integer result = left.unknown.empty() ? right : left;
  if (result.unknown.empty() && !sign.empty()) {
    const std::optional<std::int64_t> value = applied(sign, left.value, right.value);
    result = value ? Integer{*value} : Integer{.unknown = std::string(kAnonymous)};
  }
  if (assigns) set(text_of(expression["X"]), result.text());
  return result;
}

// As the words of a [ ], which also undoes shfmt's grouping: that gives ! && and || no precedence.
void Shell::list_test(const Syntax& test, Words& words) {
  if (test.type == "Word") return words.push_back(text_of(test));
  if (test.type != "BinaryTest") words.push_back(test.type == "ParenTest" ? "(" : test.text);
  list_test(test["X"], words);
  if (test.type == "ParenTest") words.emplace_back(")");
  if (test.type != "BinaryTest") return;
  words.push_back(test.text == "&&" ? "-a" : test.text == "||" ? "-o" : test.text);
  list_test(test["Y"], words);
}

bool Shell::test(Arguments words) {
  if (std::ssize(words) > kDeepestExpression) refuse("400 words in a test");
  std::string doubt;
  const bool result = test_any(words, doubt);
  return decide(result, doubt);
}

bool Shell::test_any(Arguments& words, std::string& doubt) {
  bool earlier = false;
  bool all = test_term(words, doubt);
  while (!words.empty() && (words[0] == "-a" || words[0] == "-o")) {
    if (words[0] == "-o") earlier = std::exchange(all, true) || earlier;
    words = words.subspan(1);
    all = test_term(words, doubt) && all;
  }
  return earlier || all;
}

bool Shell::test_term(Arguments& words, std::string& doubt) {
  const auto take = [&] {
    if (words.empty()) return std::string();
    const std::string& word = words[0];
    words = words.subspan(1);
    if (doubt.empty()) doubt = first_unknown(word);
    return without_unknowns(word);
  };
  static const Words binary = text::split("= == != =~ < > -eq -ne -lt -le -gt -ge", ' ');
  const bool is_binary = words.size() > 2 && std::ranges::count(binary, words[1]) > 0;
  const bool has_operand = words.size() > 1 && words[1] != "-a" && words[1] != "-o" && words[1] != ")";
  const std::string first = take();
  if (is_binary) {
    const std::string sign = take();
    const std::string second = take();
    if (sign.starts_with('-')) return applied(sign, evaluate(first).value, evaluate(second).value) == 1;
    if (sign == "=~") return matches_regex(second, first);
    if (sign == "<" || sign == ">") return sign == "<" ? first < second : first > second;
    return (first == second || matches(second, first)) != (sign == "!=");
  }
  if (first == "!" && has_operand) return !test_term(words, doubt);
  if (first == "(") {
    const bool inside = test_any(words, doubt);
    take();
    return inside;
  }
  if (!has_operand || !first.starts_with('-')) return !first.empty();
  const std::string operand = take();
  if (first == "-z" || first == "-n") return operand.empty() == (first == "-z");
  if (first == "-v") return look_up(operand).has_value();
  if (doubt.empty()) doubt = fmt::format("whether '{}' exists", operand);
  return true;
}

}  // namespace ranksweep::shell
