// Reads the input as a spec, a --set value, a Hugging Face config and a list of Megatron arguments.
#include <cstdlib>

#include "io/spec/import/hugging_face.hpp"
#include "io/spec/sections.hpp"
#include "io/text/errors.hpp"

namespace ranksweep {
namespace {

template <typename Read>
void read_or_refuse(Read read) {
  try {
    read();
  } catch (const text::InputError&) {
    return;
  }
}

// Whatever loads must load again from its resolved text, unchanged.
template <typename Load>
void check_loads_again(Load load) {
  std::string text;
  read_or_refuse([&] { text = load().resolved_text; });
  if (!text.empty() && spec::load_spec_text(text, "resolved").resolved_text != text) std::abort();
}

void read_every_way(const std::string& text) {
  const spec::Origin origin = spec::origin_of_file("fuzzed");
  check_loads_again([&] { return spec::load_spec_text(text, "fuzzed"); });
  read_or_refuse([&] {
    spec::load_spec(
        {.model = "gpt3-125m", .cluster = "8 x h200", .seq_len = "64", .global_batch = "8", .settings = {text}});
  });
  read_or_refuse([&] { spec::model_of_config(spec::parse_yaml(text, origin)); });
  read_or_refuse([&] {
    spec::Node root{.origin = origin};
    const spec::Launcher launcher = spec::read_megatron_arguments(text, origin, root);
    spec::read_spec(root, {.cluster = "h200"}, launcher);
  });
}

}  // namespace
}  // namespace ranksweep

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  ranksweep::text::silence_warnings();
  ranksweep::read_every_way({reinterpret_cast<const char*>(data), size});
  return 0;
}
