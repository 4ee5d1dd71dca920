#include "io/spec/import/argument_file.hpp"

#include <fmt/core.h>

#include "io/spec/import/argument_sources.hpp"
#include "io/spec/import/megatron_flags.hpp"
#include "io/spec/import/megatron_reader.hpp"
#include "io/tables/cell_text.hpp"
#include "io/text/errors.hpp"
#include "io/text/text.hpp"

namespace ranksweep::spec {
namespace {

constexpr ValueFlag kOtherModelFlags[] = {{"num-query-groups", "kv_heads"}, {"num-key-value-heads", "kv_heads"}};
constexpr ValueFlag kOtherLayoutFlags[] = {{"zero-stage", "zero"}};

ArgumentList read_by_kind(const std::string& text, const Origin& origin, const Node* variables) {
  const bool is_script = !has_printed_arguments(text) && !is_recipe(text) && needs_shell(text);
  if (is_script) {
    shell::Texts pinned;
    for (const Node& variable : variables != nullptr ? variables->items : std::vector<Node>{})
      pinned[variable.key] = variable.text;
    return script_arguments(text, origin, pinned);
  }
  if (variables != nullptr)
    variables->fail(fmt::format("{} is no shell script, and has no variables", origin.source->name));
  if (has_printed_arguments(text)) return printed_arguments(text, origin);
  if (is_recipe(text)) return recipe_arguments(text, origin);
  ArgumentList flags;
  flags.add_words(plain_words(text, origin));
  add_deepspeed_config(flags, shell::Script("", origin.source->name, {}));
  return flags;
}

}  // namespace

ArgumentList arguments_of_file(std::string_view text, const Origin& origin, const Node& given) {
  ArgumentList flags = read_by_kind(with_plain_spaces(text), origin, given.find("env"));
  std::vector<std::string> unknown;
  const auto settle = [&](std::string_view section, std::span<const ValueFlag> table) {
    for (const auto& [flag, key] : table) {
      const Node* value = flags.peek(flag);
      if (value == nullptr || value->text.find('$') == std::string::npos) continue;
      const Node* overridden = given.find(section) != nullptr ? given.find(section)->find(key) : nullptr;
      if (overridden != nullptr && overridden->is_scalar()) {
        flags.set(flag, {overridden->text}, overridden->origin);
        continue;
      }
      const std::string variable = shell::first_unknown(value->text);
      const bool has_name = !flags.holds_defaults && variable.size() > 3 && variable != "${_}";
      unknown.push_back(value->located(fmt::format(
          "{} depends on the shell; give it with --set {}.{}=N{}", tables::quoted_excerpt(value->text), section, key,
          has_name ? fmt::format(" or --set {}{}=VALUE", kVariablePrefix, variable.substr(2, variable.size() - 3))
                   : "")));
    }
  };
  for (const auto table :
       std::initializer_list<std::span<const ValueFlag>>{kModelFlags, kExpertFlags, kOtherModelFlags})
    settle("model", table);
  settle("training", kTrainingFlags);
  settle("layout", kLayoutFlags);
  settle("layout", kOtherLayoutFlags);
  if (!unknown.empty()) throw text::InputError(text::joined(unknown, "\n"));
  return flags;
}

std::vector<Node> setting_comments(std::string_view text, Origin origin) {
  std::vector<Node> settings;
  for (const std::string& line : text::split(with_plain_spaces(text), '\n')) {
    const std::size_t hash = line.find('#');
    const std::string_view comment =
        hash == std::string::npos ? "" : text::trimmed(std::string_view(line).substr(hash + 1));
    if (comment.starts_with(kSettingComment))
      settings.push_back(scalar_node(std::string(comment.substr(kSettingComment.size())), origin));
    ++origin.line;
  }
  return settings;
}

}  // namespace ranksweep::spec
