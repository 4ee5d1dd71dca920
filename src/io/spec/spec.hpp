// Reads a spec: the YAML file and the command-line flags that describe a sweep.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/search/sweep.hpp"
#include "io/spec/fabric_spec.hpp"
#include "io/spec/trace_spec.hpp"

namespace ranksweep::spec {

// Where a spec comes from. Each source overrides those before it, and any may be empty.
struct SpecOptions {
  std::string path;           // the YAML file
  std::string megatron_args;  // a file with Megatron-LM's arguments, in any of their forms
  std::string model;          // this and the next three are short for --set
  std::string cluster;
  std::string seq_len;
  std::string global_batch;
  std::vector<std::string> settings;  // each is KEY=VALUE, as given to --set
  std::string profile;                // a profile file

  // For `plan`: a layout key that is left out is `auto`, and so are those of the Megatron-LM arguments.
  bool layout_defaults_to_auto = false;
  std::string megatron_text;        // stands for the contents of `megatron_args`
  std::optional<std::string> text;  // stands for a YAML file
  std::string default_stack;        // for a job that names none
  bool with_texts = true;           // the Spec's two, which take as long as an estimate
};

struct Spec {
  search::Sweep sweep;  // with the profiles applied
  TraceSpec trace;
  FabricSpec fabric;
  // A spec that refers to no file and no catalogue entry. Loading it gives this Spec again, with the same text.
  std::string resolved_text;
  // The figures of the devices and the constants of the profiles that the sweep uses, as YAML.
  std::string figures_text;
};

// Writes the two texts again, after a change to the sweep.
void write_texts(Spec& spec);

// For all that only estimates: it refuses jobs, and warns that a fabric has no effect.
Spec for_estimates(Spec spec);

// These throw InputError, and pass their warnings to warn().
Spec load_trace_spec(const SpecOptions& options);
inline Spec load_spec(const SpecOptions& options) { return for_estimates(load_trace_spec(options)); }
// `name` stands for the text in messages, and files that the text names are relative to it. `options.path` is not read.
Spec load_spec_text(std::string_view text, const std::string& name, const SpecOptions& options = {});

}  // namespace ranksweep::spec
