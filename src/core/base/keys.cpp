#include "core/base/keys.hpp"

namespace ranksweep::inline base {

std::string cell_text(const Key& key, const KeyValue& value) {
  if (key.measure == Measure::text) return key.form->write(value);
  std::string text;
  if (key.measure == Measure::choice_list) {
    for (const int item : value.items) text += (text.empty() ? "" : " ") + key.choices[item];
  } else if (!value.items.empty()) {
    for (const int item : value.items) text += (text.empty() ? "" : ",") + std::to_string(item);
  } else if (key.measure == Measure::flag) {
    text = value.number != 0 ? "true" : "false";
  } else if (!key.choices.empty()) {
    text = key.choices[static_cast<std::size_t>(value.number)];
  } else {
    text = std::to_string(std::llround(value.number));
  }
  return text;
}

}  // namespace ranksweep::inline base
