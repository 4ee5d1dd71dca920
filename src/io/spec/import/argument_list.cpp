#include "io/spec/import/argument_list.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "core/base/pattern.hpp"
#include "io/shell/script.hpp"
#include "io/spec/key.hpp"
#include "io/tables/cell_text.hpp"
#include "io/text/errors.hpp"
#include "io/text/text.hpp"

namespace ranksweep::spec {
namespace {

constexpr std::size_t kMostFlags = 2000;

bool ends_word(char letter) { return std::string_view(" \t\n;").find(letter) != std::string_view::npos; }

}  // namespace

std::vector<Node> plain_words(std::string_view text, Origin origin) {
  const auto take = [&] {
    const char letter = text.front();
    text.remove_prefix(1);
    if (letter == '\n') ++origin.line;
    return letter;
  };
  std::vector<Node> words;
  while (!text.empty()) {
    if (text.front() == '#') {
      text.remove_prefix(std::min(text.size(), text.find('\n')));
      continue;
    }
    Node word = scalar_node("", origin);
    char quote = 0;
    for (char letter = 0; !text.empty() && (!ends_word(letter = take()) || quote != 0);) {
      if (letter == '\\' && quote != '\'' && !text.empty()) {
        if (const char escaped = take(); escaped != '\n') word.text += escaped;
      } else if (quote != 0 ? letter == quote : letter == '"' || letter == '\'') {
        quote = quote != 0 ? '\0' : letter;
      } else {
        word.text += letter;
      }
    }
    if (quote != 0) word.fail(fmt::format("the {} that opens here is never closed", quote));
    if (!word.text.empty()) words.push_back(std::move(word));
  }
  return words;
}

void ArgumentList::add_words(const std::vector<Node>& words) {
  for (std::size_t index = 0; index < words.size(); ++index) {
    const std::string& word = words[index].text;
    if (!word.starts_with("--") || word.size() == 2) continue;
    const std::size_t equals = word.find('=');
    Node value{.key = word.substr(0, equals), .origin = words[index].origin};
    if (equals != std::string::npos) {
      value.text = word.substr(equals + 1);
    } else if (index + 1 < words.size() && !words[index + 1].text.starts_with("--")) {
      value.text = words[index + 1].text;
    }
    if (!value.text.empty()) value.kind = Node::Kind::scalar;
    Flag& flag = add(std::move(value));
    flag.words.assign(flag.value.text.empty() ? 0 : 1, flag.value.text);
    for (std::size_t next = index + (equals == std::string::npos ? 2 : 1); !flag.words.empty() && next < words.size();
         ++next) {
      const bool is_value = !words[next].text.starts_with("--") && !words[next].text.starts_with('$');
      if (!is_value || words[next].origin.line != words[next - 1].origin.line) break;
      flag.words.push_back(words[next].text);
    }
  }
}

ArgumentList::Flag& ArgumentList::add(Node value) {
  if (flags_.size() == kMostFlags) value.fail(fmt::format("there are more than {} flags", kMostFlags));
  Flag* earlier = find(value.key);
  if (earlier == nullptr) return flags_.emplace_back(Flag{std::move(value)});
  if (earlier->value.text != value.text) earlier->first_line = earlier->value.origin.line;
  earlier->value = std::move(value);
  return *earlier;
}

ArgumentList::Flag* ArgumentList::find(std::string_view name) {
  const auto found = std::ranges::find_if(flags_, [&](const Flag& flag) { return same_word(flag.value.key, name); });
  return found == flags_.end() ? nullptr : &*found;
}

void ArgumentList::set(std::string_view name, const std::vector<std::string>& values, const Origin& origin) {
  erase(name);
  Node value = values.empty() ? Node{.origin = origin} : scalar_node(values[0], origin);
  value.key = fmt::format("--{}", name);
  add(std::move(value)).words = values;
}

void ArgumentList::erase(std::string_view name) {
  std::erase_if(flags_, [&](const Flag& flag) { return same_word(flag.value.key, name); });
}

const Node* ArgumentList::peek(std::string_view name) const {
  const auto found = std::ranges::find_if(flags_, [&](const Flag& flag) { return same_word(flag.value.key, name); });
  return found == flags_.end() ? nullptr : &found->value;
}

bool ArgumentList::has(std::string_view name) {
  Flag* flag = find(name);
  if (flag != nullptr) flag->read = true;
  return flag != nullptr;
}

const Node* ArgumentList::value(std::string_view name) {
  if (!has(name)) return nullptr;
  Flag& flag = *find(name);
  if (flag.value.scalar("a value").find('$') != std::string::npos) {
    const std::string unknown = shell::first_unknown(flag.value.text);
    const bool is_variable = unknown.size() > 3 && unknown != "${_}" && unknown.find_first_of(".:") == unknown.npos;
    flag.value.fail(
        fmt::format("{} depends on the shell; {}", tables::quoted_excerpt(flag.value.text),
                    is_variable ? fmt::format("give it with --set env.{}=VALUE", unknown.substr(2, unknown.size() - 3))
                                : "write the value in"));
  }
  if (const int line = std::exchange(flag.first_line, 0); line != 0) {
    text::warn(flag.value.located(fmt::format("line {} gives it another value; this last one is used", line)));
  }
  return &flag.value;
}

std::string ArgumentList::word(std::string_view name, std::string_view otherwise) {
  const Node* node = value(name);
  return text::lower_case(node != nullptr ? node->text : otherwise);
}

std::optional<int> ArgumentList::whole(std::string_view name, int least) {
  const Node* node = value(name);
  if (node == nullptr) return std::nullopt;
  return static_cast<int>(read_value(*node, {name, Measure::whole, 1.0 * least, 1 << 26}));
}

std::vector<std::string> ArgumentList::values(std::string_view name) {
  std::vector<std::string> all;
  if (!has(name) || find(name)->words.empty() || value(name) == nullptr) return all;
  for (const std::string& word : find(name)->words) {
    for (const std::string& part : text::split(word, ',')) {
      if (!part.empty()) all.push_back(text::lower_case(part));
    }
  }
  return all;
}

bool ArgumentList::has_mixed_values(std::string_view name) {
  const std::vector<std::string> all = values(name);
  return std::ranges::adjacent_find(all, std::not_equal_to()) != all.end();
}

void ArgumentList::put_back(std::string_view name) {
  if (Flag* flag = find(name)) flag->read = false;
}

std::vector<Node> ArgumentList::unread() const {
  std::vector<Node> values;
  for (const Flag& flag : flags_) {
    if (!flag.read) values.push_back(flag.value);
  }
  return values;
}

std::string expand_pattern(const Node& pattern, std::string_view letters) {
  std::optional<std::string> expanded = expanded_pattern(pattern.text, letters);
  if (!expanded) pattern.fail(fmt::format("the pattern {} is not understood", tables::quoted_excerpt(pattern.text)));
  return std::move(*expanded);
}

}  // namespace ranksweep::spec
