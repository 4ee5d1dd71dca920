// What each of Megatron's flags means for an estimate that does not follow it.
#pragma once

#include <cstdint>
#include <string_view>

namespace ranksweep::spec {

enum class FlagClass : std::uint8_t {
  costly,    // it moves time or memory, and is off unless it is given
  tuning,    // likewise, but it has a default or needs another flag, so only a typed one says anything
  harmless,  // to a training step
  unknown,
};

// The name has no dashes before it.
FlagClass class_of_flag(std::string_view name);

}  // namespace ranksweep::spec
