// Where an export goes: an output::Output whose files are written as text.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "analysis/export/text_out.hpp"
#include "io/output/output.hpp"

namespace ranksweep::exports {

// A pattern with its # replaced by the number.
inline std::string numbered_name(std::string_view pattern, std::int64_t number) {
  return std::string(pattern).replace(pattern.find('#'), 1, std::to_string(number));
}

class Destination {
 public:
  explicit Destination(output::Output& output) : output_(output) {}

  // `name` is relative to the folder, and may name subfolders. It is not used for a single file.
  std::unique_ptr<TextOut> create(const std::string& name) { return std::make_unique<TextOut>(output_.create(name)); }

 private:
  output::Output& output_;
};

}  // namespace ranksweep::exports
