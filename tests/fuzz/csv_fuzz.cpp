#include "io/datasets/source.hpp"
#include "text_input.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  return ranksweep::read_fuzzed_text("fuzzed.csv", data, size);
}
