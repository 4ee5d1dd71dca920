#include <fmt/core.h>

#include <algorithm>

#include "io/tables/cell_text.hpp"
#include "io/tables/where.hpp"
#include "io/text/errors.hpp"
#include "io/text/text.hpp"

namespace ranksweep::tables {
namespace {

std::optional<double> literal_number(std::string_view text) {
  const auto flag = parse_flag(text);
  return flag ? (*flag ? 1 : 0) : parse_count(text);
}

class WhereParser {
 public:
  WhereParser(std::string_view expression, const std::vector<Field>& fields) : rest_(expression), fields_(fields) {
    if (expression.size() > kLongestWhere) fail(fmt::format("longer than the limit of {} characters", kLongestWhere));
    advance();
  }

  WhereNode whole() {
    if (at_end()) return {};
    WhereNode node = either(0);
    if (!at_end()) expected("'and' or 'or' (put quotes around a value that holds spaces)");
    return node;
  }

 private:
  using Kind = WhereNode::Kind;
  static constexpr std::string_view kSigns = "<>=!&|";
  static constexpr std::string_view kBrackets = "()[],";

  [[noreturn]] static void fail(const std::string& problem) { throw text::InputError("--where: " + problem); }
  [[noreturn]] void expected(std::string_view what) const {
    fail(fmt::format("expected {}, but found {}", what, at_end() ? "the end" : quoted_excerpt(token_)));
  }

  bool at_end() const { return token_.empty() && !quoted_; }

  void advance() {
    rest_ = text::trimmed(rest_);
    quoted_ = !rest_.empty() && std::string_view("'\"`").find(rest_[0]) != std::string_view::npos;
    std::size_t end = 1;
    if (quoted_) {
      end = rest_.find(rest_[0], 1);
      if (end++ == std::string_view::npos) fail(fmt::format("the quote in {} is never closed", quoted_excerpt(rest_)));
    } else if (rest_.find_first_of(kSigns) == 0) {
      end = rest_.find_first_not_of(kSigns);
    } else if (rest_.find_first_of(kBrackets) != 0) {
      end = rest_.find_first_of(" \t\r\n<>=!&|()[],");
    }
    token_ = quoted_ ? rest_.substr(1, end - 2) : rest_.substr(0, end);
    rest_.remove_prefix(std::min(end, rest_.size()));
  }

  bool accept(std::string_view word) {
    if (quoted_ || text::lower_case(token_) != word) return false;
    advance();
    return true;
  }

  void require_word(std::string_view what) const {
    if (!quoted_ && (at_end() || token_.find_first_of(kSigns) == 0 || token_.find_first_of(kBrackets) == 0)) {
      expected(what);
    }
  }

  static WhereNode negated(WhereNode node) { return {Kind::negation, {std::move(node)}}; }

  WhereNode either(int depth) {
    WhereNode node{Kind::any, {both(depth)}};
    while (accept("or") || accept("||") || accept("|")) node.children.push_back(both(depth));
    return node.children.size() == 1 ? std::move(node.children[0]) : std::move(node);
  }

  WhereNode both(int depth) {
    WhereNode node{Kind::all, {term(depth)}};
    while (accept("and") || accept("&&") || accept("&")) node.children.push_back(term(depth));
    return node.children.size() == 1 ? std::move(node.children[0]) : std::move(node);
  }

  WhereNode term(int depth) {
    if (depth > kDeepestWhere) fail(fmt::format("nested deeper than the limit of {}", kDeepestWhere));
    if (accept("not") || accept("!")) return negated(term(depth + 1));
    if (!accept("(")) return condition();
    WhereNode node = either(depth + 1);
    if (!accept(")")) expected("')'");
    return node;
  }

  WhereNode condition() {
    require_word("a column");
    const auto field = find_field(fields_, token_);
    if (!field) fail(no_such_field(fields_, token_));
    advance();
    struct Sign {
      std::string_view text;
      Kind kind;
    };
    for (const auto& [text, kind] :
         {Sign{"==", Kind::equal}, Sign{"=", Kind::equal}, Sign{"!=", Kind::unequal}, Sign{"<", Kind::less},
          Sign{"<=", Kind::at_most}, Sign{">", Kind::greater}, Sign{">=", Kind::at_least}}) {
      if (accept(text)) return comparison(*field, kind);
    }
    if (accept("in")) return membership(*field, Kind::equal);
    if (accept("not")) {
      if (!accept("in")) expected("'in'");
      return membership(*field, Kind::unequal);
    }
    const bool unknown_sign = !quoted_ && token_.find_first_of("<>=!") == 0;
    if (unknown_sign || !fields_[*field].choices.empty()) expected("==, !=, <, <=, >, >= or 'in'");
    return {Kind::truth, {}, *field};
  }

  WhereNode membership(std::size_t field, Kind kind) {
    if (!accept("(") && !accept("[")) expected("a list such as (2, 4, 8)");
    WhereNode node{kind == Kind::equal ? Kind::any : Kind::all, {comparison(field, kind)}};
    while (accept(",")) node.children.push_back(comparison(field, kind));
    if (!accept(")") && !accept("]")) expected("',' or ')'");
    return node;
  }

  WhereNode comparison(std::size_t index, Kind kind) {
    require_word("a value");
    const Field& field = fields_[index];
    const bool equality = kind == Kind::equal || kind == Kind::unequal;
    if (equality && accept("null")) {
      WhereNode missing{Kind::missing, {}, index};
      return kind == Kind::equal ? missing : negated(missing);
    }
    WhereNode node{kind, {}, index, std::nullopt, literal_number(token_), text::lower_case(token_)};
    if (field.kind != CellKind::text && !node.number) {
      node.other_field = find_field(fields_, token_);
      if (!node.other_field) {
        fail(fmt::format("'{}' holds {}, and {} is neither that nor a column", field.name,
                         field.kind == CellKind::flag ? "true or false" : "numbers", quoted_excerpt(token_)));
      }
    } else if (!equality && (!node.number || !field.choices.empty())) {
      fail(fmt::format("'{}' holds text, which has no order; use ==, != or 'in'", field.name));
    } else if (!field.choices.empty() && std::ranges::none_of(field.choices, [&](const std::string& choice) {
                 return text::lower_case(choice) == node.text;
               })) {
      fail(fmt::format("'{}' is never {}; {}", field.name, quoted_excerpt(token_),
                       text::suggestion(token_, field.choices)));
    }
    advance();
    return node;
  }

  std::string_view rest_, token_;
  bool quoted_ = false;
  const std::vector<Field>& fields_;
};

}  // namespace

WhereNode parse_where(std::string_view expression, const std::vector<Field>& fields) {
  return WhereParser(expression, fields).whole();
}

}  // namespace ranksweep::tables
