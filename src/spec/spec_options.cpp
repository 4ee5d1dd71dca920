#include "cli/command.hpp"
#include "spec/spec.hpp"

namespace ranksweep {

void add_spec_options(Command& command, SpecOptions& options) {
  command.option("SPEC", options.path, "A YAML spec; the next four options can stand in for it");
  command.option("--model", options.model, "A name from 'ranksweep models', or a Hugging Face config.json");
  command.option("--cluster", options.cluster, "As in '512 x h100-sxm' or '64 x a100-sxm-80gb + 64 x h100-sxm'");
  command.option("--seq-len", options.seq_len, "Tokens in a sequence");
  command.option("--global-batch", options.global_batch, "Sequences in a step");
  command.repeated("--set", options.settings, "Override a spec key, as in layout.tp=2,4,8; may be repeated");
  command.option("--profile", options.profile, "Fitted constants from 'ranksweep calibrate'");
}

void add_megatron_args_option(Command& command, SpecOptions& options) {
  command.option("--megatron-args", options.megatron_args, "Read the job from a file of Megatron-LM arguments");
}

}  // namespace ranksweep
