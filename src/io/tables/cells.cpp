#include "io/tables/cells.hpp"

#include <fmt/core.h>

#include <cmath>

#include "io/tables/cell_text.hpp"
#include "io/text/text.hpp"

namespace ranksweep::tables {

Cell Words::cell(std::string_view text) {
  if (const auto known = find(text)) return *known;
  const auto number = static_cast<std::uint32_t>(texts_.size());
  numbers_.emplace(texts_.emplace_back(text), number);
  return *find(text);
}

std::optional<Cell> Words::find(std::string_view text) const {
  const auto found = numbers_.find(text);
  if (found == numbers_.end()) return std::nullopt;
  return word_cell(found->second);
}

std::string Words::spelling(Cell cell) const {
  if (is_word(cell)) return text(cell);
  return std::isnan(cell) ? "(missing)" : fmt::format("{}", cell);
}

std::optional<std::size_t> find_field(const std::vector<Field>& fields, std::string_view name) {
  for (const bool exactly : {true, false}) {
    for (std::size_t index = 0; index < fields.size(); ++index) {
      if (exactly ? fields[index].name == name : same_column(fields[index].name, name)) return index;
    }
  }
  return std::nullopt;
}

std::string no_such_field(const std::vector<Field>& fields, std::string_view name) {
  std::vector<std::string> names;
  names.reserve(fields.size());
  for (const Field& field : fields) names.push_back(field.name);
  return fmt::format("there is no column {}; {}", quoted_excerpt(name), text::suggestion(name, names));
}

}  // namespace ranksweep::tables
