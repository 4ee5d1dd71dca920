// From a command's words to its arguments: quotes, parameters, substitutions and field splitting. Globs stay as they
// are.
#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <cctype>
#include <utility>

#include "io/shell/shell.hpp"
#include "io/text/text.hpp"

namespace ranksweep::shell {
namespace {

// `special` are the letters that a backslash escapes; without any, all are.
std::string unescaped(std::string_view literal, std::string_view special) {
  std::string plain;
  for (std::size_t index = 0; index < literal.size(); ++index) {
    const bool escapes = literal[index] == '\\' && index + 1 < literal.size() &&
                         (special.empty() || special.find(literal[index + 1]) != std::string_view::npos);
    if (escapes && literal[++index] == '\n') continue;
    plain += literal[index];
  }
  return plain;
}

// The length of the shortest or longest start or end of the value that the pattern matches.
std::size_t matched_length(const std::string& pattern, const std::string& value, bool at_end, bool longest) {
  for (std::size_t step = 0; step <= value.size(); ++step) {
    const std::size_t length = longest ? value.size() - step : step;
    if (matches(pattern, value.substr(at_end ? value.size() - length : 0, length))) return length;
  }
  return 0;
}

}  // namespace

bool matches(const std::string& pattern, const std::string& text) {
  return fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
}

std::string without_unknowns(std::string value) {
  for (std::string unknown; !(unknown = first_unknown(value)).empty();)
    value.erase(value.find(unknown), unknown.size());
  return value;
}

Words Shell::fields_of(const Syntax& words) {
  Words fields;
  for (const Syntax& word : words.members) {
    bool is_open = false;
    for (const Syntax& part : word["Parts"].members) expand(part, false, fields, is_open);
  }
  return fields;
}

// `is_open` says that the last field goes on.
void Shell::expand(const Syntax& part, bool is_quoted, Words& fields, bool& is_open) {
  const auto append = [&](std::string_view text) {
    if (!std::exchange(is_open, true)) fields.emplace_back();
    fields.back() += text;
    if (fields.back().size() > kLongestValue || fields.size() > kLongestValue) refuse("1 MiB in a command");
  };
  if (part.type == "Lit") return append(unescaped(part.text, is_quoted ? "$`\"\\\n" : ""));
  if (part.type == "SglQuoted") return append(part.text);
  if (part.type == "DblQuoted") {
    if (!part.has("Parts")) append("");
    for (const Syntax& inner : part["Parts"].members) expand(inner, true, fields, is_open);
    return;
  }
  Words values = values_of(part);
  if (is_quoted && (part["Param"].text == "*" || part["Index"]["Parts"]["0"].text == "*"))
    values = {text::joined(values, " ")};
  for (std::size_t index = 0; index < values.size(); ++index) {
    is_open = is_open && index == 0;
    if (is_quoted) append(values[index]);
    for (const char letter : is_quoted ? std::string_view() : values[index]) {
      if (std::isspace(static_cast<unsigned char>(letter)) != 0) {
        is_open = false;
      } else {
        append({&letter, 1});
      }
    }
  }
}

std::string Shell::text_of(const Syntax& word, bool is_document) {
  std::string text;
  for (const Syntax& part : word["Parts"].members) {
    Words fields;
    bool is_open = false;
    if (part.type == "Lit") {
      fields = {unescaped(part.text, is_document ? "$`\\\n" : "")};
    } else {
      expand(part, true, fields, is_open);
    }
    text += text::joined(fields, " ");
    if (text.size() > kLongestValue) refuse("1 MiB in a value");
  }
  return text;
}

Words Shell::values_of(const Syntax& part) {
  if (part.type == "ParamExp") return parameter(part);
  if (part.type == "ArithmExp") return {evaluate(part["X"]).text()};
  if (part.type != "CmdSubst") return {std::string(kAnonymous)};
  std::string printed = output_of(part["Stmts"]);
  printed.erase(printed.find_last_not_of('\n') + 1);
  return {printed};
}

Words Shell::parameter(const Syntax& expansion) {
  std::string name = expansion["Param"].text;
  const std::string key = expansion.has("Index") ? key_of(name, expansion["Index"]) : "0";
  if (expansion.has("Excl") && key == "@") {
    Words keys;
    for (const auto& entry : variable(name).entries) keys.push_back(entry.first);
    return keys;
  }
  if (expansion.has("Excl")) name = text::joined(look_up(name).value_or(Words{name}), "");
  std::optional<Words> values = look_up(name, key);
  if (expansion.has("Exp") && expansion.text.find_first_of("-=+?") != std::string::npos)
    return with_default(expansion, name, std::move(values));
  if (!values) return {fmt::format("${{{}}}", name)};
  const bool is_list = key == "@" || name == "@" || name == "*";
  const std::string whole = text::joined(*values, " ");
  const bool is_sliced = expansion.has("Slice");
  if (!is_list && first_unknown(whole) == whole && !whole.empty()) return {whole};
  if (expansion.has("Length")) return {std::to_string(is_list ? values->size() : whole.size())};
  if (is_sliced) {
    const std::int64_t size = is_list ? std::ssize(*values) : std::ssize(whole);
    const std::int64_t offset = evaluate(expansion["Slice"]["Offset"]).value - (name == "@" ? 1 : 0);
    const std::int64_t first = std::clamp<std::int64_t>(offset < 0 ? size + offset : offset, 0, size);
    const std::int64_t length = expansion["Slice"].has("Length") ? evaluate(expansion["Slice"]["Length"]).value : size;
    const std::int64_t end = std::clamp(length < 0 ? size + length : first + std::min(length, size), first, size);
    return is_list ? Words(values->begin() + first, values->begin() + end) : Words{whole.substr(first, end - first)};
  }
  for (std::string& value : *values) edit(expansion, value);
  return *values;
}

// ${NAME:-word} and its like. A copy of a variable that nothing sets is as empty as that one.
Words Shell::with_default(const Syntax& expansion, const std::string& name, std::optional<Words> values) {
  const std::string whole = values ? text::joined(*values, " ") : "";
  const bool copies_unset =
      !whole.empty() && first_unknown(whole) == whole && !look_up(whole.substr(2, whole.size() - 3));
  const bool is_set = values && !(expansion.text.starts_with(':') && (whole.empty() || copies_unset));
  const char kind = expansion.text.back();
  if (kind == '+' ? !is_set : is_set) return kind == '+' ? Words{""} : *values;
  if (kind == '?') return {fmt::format("${{{}}}", name)};
  const std::string word = text_of(expansion["Exp"]["Word"]);
  if (kind == '=') set(name, word);
  return {word};
}

// ${NAME/old/new}, ${NAME%end}, ${NAME#start}, ${NAME,,} and ${NAME^^}.
void Shell::edit(const Syntax& expansion, std::string& value) {
  constexpr std::size_t kLongestEdited = 10'000;
  const std::string& kind = expansion.text;
  if (kind.empty() && !expansion.has("Repl")) return;
  if (value.size() > kLongestEdited) refuse("10,000 letters in a value that it edits");
  if (expansion.has("Repl")) {
    const std::string pattern = text_of(expansion["Repl"]["Orig"]);
    const std::string replacement = text_of(expansion["Repl"]["With"]);
    std::string edited;
    bool goes_on = true;
    for (std::size_t at = 0; at < value.size() && edited.size() <= kLongestValue;) {
      const std::string rest = value.substr(at);
      const std::size_t length =
          goes_on && matches(pattern + '*', rest) ? matched_length(pattern, rest, false, true) : 0;
      edited += length > 0 ? replacement : rest.substr(0, 1);
      at += std::max<std::size_t>(length, 1);
      goes_on = goes_on && (length == 0 || expansion["Repl"].has("All"));
    }
    value = edited;
  } else if (kind[0] == '#' || kind[0] == '%') {
    const std::size_t length =
        matched_length(text_of(expansion["Exp"]["Word"]), value, kind[0] == '%', kind.size() == 2);
    value.erase(kind[0] == '%' ? value.size() - length : 0, length);
  } else if (kind == ",,") {
    value = text::lower_case(value);
  } else if (kind == "^^") {
    for (char& letter : value) letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  } else if (kind != "@") {
    value = kAnonymous;
  }
}

}  // namespace ranksweep::shell
