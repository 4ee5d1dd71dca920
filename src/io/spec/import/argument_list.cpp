#include "io/spec/import/argument_list.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <utility>

#include "core/base/pattern.hpp"
#include "io/spec/key.hpp"
#include "io/tables/cell_text.hpp"
#include "io/text/errors.hpp"
#include "io/text/text.hpp"

namespace ranksweep::spec {
namespace {

constexpr std::size_t kMostFlags = 2000;
constexpr std::size_t kLongestVariable = 100'000;

std::size_t variable_name_length(std::string_view text) {
  const auto in_name = [](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
  };
  return static_cast<std::size_t>(std::ranges::find_if_not(text, in_name) - text.begin());
}

class ShellScanner {
 public:
  explicit ShellScanner(Origin origin) : origin_(std::move(origin)) {}

  std::vector<Node> words;
  std::vector<Node> comments;

  void scan(std::string_view text, bool is_nested = false) {
    while (!text.empty()) {
      if (text.front() == '#') {
        const std::string_view comment = text.substr(0, text.find('\n'));
        comments.push_back(scalar_node(std::string(text::trimmed(comment.substr(1))), origin_));
        text.remove_prefix(comment.size());
      } else if (ends_word(text.front()) || text.starts_with("\\\n")) {
        take(text);
      } else {
        scan_word(text, is_nested);
      }
    }
  }

 private:
  static bool ends_word(char letter) { return std::string_view(" \t\n;").find(letter) != std::string_view::npos; }

  char take(std::string_view& text) {
    const char letter = text.front();
    text.remove_prefix(1);
    if (letter == '\n') ++origin_.line;
    return letter;
  }

  void scan_word(std::string_view& text, bool is_nested) {
    Node word = scalar_node("", origin_);
    std::size_t name_length = variable_name_length(text);
    const std::string name(text.substr(0, name_length));
    if (text.substr(name_length).starts_with("+=")) ++name_length;
    const bool assigns = name_length > 0 && text.substr(name_length).starts_with('=');
    if (assigns && text.substr(name_length).starts_with("=(")) return text.remove_prefix(name_length + 2);
    char quote = 0;
    int brackets = 0;
    while (!text.empty() && (quote != 0 || !ends_word(text.front()))) {
      const char letter = take(text);
      if (letter == '\\' && quote != '\'' && !text.empty()) {
        const char escaped = take(text);
        word.text += escaped == '\n' ? std::string(quote != 0 ? "\n" : "") : std::string(1, escaped);
      } else if (quote != 0 ? letter == quote : letter == '"' || letter == '\'') {
        quote = quote != 0 ? '\0' : letter;
      } else {
        if (quote == 0) brackets += (letter == '(' ? 1 : 0) - (letter == ')' ? 1 : 0);
        if (brackets < 0) break;  // the end of an array
        word.text += letter;
      }
    }
    if (quote != 0) word.fail(fmt::format("the {} that opens here is never closed", quote));
    const std::string value = assigns ? word.text.substr(name_length + 1) : "";
    if (!is_nested &&
        (value.starts_with("--") || value.find(" --") != value.npos || value.find("\n--") != value.npos)) {
      const int line_after = std::exchange(origin_.line, word.origin.line);
      scan(value, true);
      origin_.line = line_after;
    } else if (assigns) {
      remember(name, filled_in(value));
    } else if (!word.text.empty()) {
      word.text = filled_in(word.text);
      words.push_back(std::move(word));
    }
  }

  void remember(const std::string& name, const std::string& value) {
    const auto [entry, is_new] = variables_.emplace(name, value);
    if (value.size() > kLongestVariable || (!is_new && entry->second != value)) entry->second = "$" + name;
  }

  // $NAME, ${NAME} or ${NAME:-default}, as a whole word.
  std::string filled_in(const std::string& word) const {
    if (!word.starts_with('$')) return word;
    const bool braced = word.starts_with("${") && word.ends_with('}');
    const std::string inside = braced ? word.substr(2, word.size() - 3) : word.substr(1);
    const std::size_t length = variable_name_length(inside);
    const bool has_default = braced && inside.substr(length).starts_with(":-");
    if (length < inside.size() && !has_default) return word;
    const auto found = variables_.find(inside.substr(0, length));
    return found != variables_.end() ? found->second : has_default ? inside.substr(length + 2) : word;
  }

  Origin origin_;
  std::map<std::string, std::string> variables_;
};

}  // namespace

ArgumentList::ArgumentList(std::string_view text, const Origin& origin) {
  ShellScanner scanner(origin);
  scanner.scan(with_plain_spaces(text));
  comments_ = std::move(scanner.comments);
  const std::vector<Node>& words = scanner.words;
  const auto branch =
      std::ranges::find_if(words, [](const Node& word) { return word.text == "if" || word.text == "case"; });
  if (branch != words.end())
    text::warn(branch->located("the script is not run, so the flags of every branch are read"));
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
      if (words[next].text.starts_with("--") || words[next].origin.line != words[next - 1].origin.line) break;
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

bool ArgumentList::has(std::string_view name) {
  Flag* flag = find(name);
  if (flag != nullptr) flag->read = true;
  return flag != nullptr;
}

const Node* ArgumentList::value(std::string_view name) {
  if (!has(name)) return nullptr;
  Flag& flag = *find(name);
  if (flag.value.scalar("a value").find('$') != std::string::npos) {
    flag.value.fail(
        fmt::format("{} depends on the shell; write the value in", tables::quoted_excerpt(flag.value.text)));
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

std::vector<std::string> ArgumentList::unread() const {
  std::vector<std::string> names;
  for (const Flag& flag : flags_) {
    if (!flag.read) names.push_back(flag.value.key.substr(2));
  }
  return names;
}

std::vector<Node> ArgumentList::comments_after(std::string_view marker) const {
  std::vector<Node> marked;
  for (const Node& comment : comments_) {
    if (comment.text.starts_with(marker))
      marked.push_back(scalar_node(comment.text.substr(marker.size()), comment.origin));
  }
  return marked;
}

std::string expand_pattern(const Node& pattern, std::string_view letters) {
  std::optional<std::string> expanded = expanded_pattern(pattern.text, letters);
  if (!expanded) pattern.fail(fmt::format("the pattern {} is not understood", tables::quoted_excerpt(pattern.text)));
  return std::move(*expanded);
}

}  // namespace ranksweep::spec
