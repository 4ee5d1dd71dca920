#include "ranksweep/options.hpp"

#include <fmt/core.h>

#include "io/text/errors.hpp"
#include "io/text/text.hpp"

namespace ranksweep {

void add_spec_options(cli::Command& command, spec::SpecOptions& options) {
  options.text = command.spec_text();
  command.option("SPEC", options.path, "A YAML spec; the next four options can stand in for it");
  command.option("--model", options.model, "A name from 'ranksweep models', or a Hugging Face config.json");
  command.option("--cluster", options.cluster, "As in '512 x h100-sxm' or '64 x a100-sxm-80gb + 64 x h100-sxm'");
  command.option("--seq-len", options.seq_len, "Tokens in a sequence");
  command.option("--global-batch", options.global_batch, "Sequences in a step");
  command.repeated("--set", options.settings, "Override a spec key, as in layout.tp=2,4,8; may be repeated");
  command.option("--profile", options.profile, "Fitted constants from 'ranksweep calibrate'");
}

void add_megatron_args_option(cli::Command& command, spec::SpecOptions& options) {
  command.option("--megatron-args", options.megatron_args,
                 "Read the job from Megatron-LM's arguments: a list, a launch script, a NeMo or Bridge YAML, or a log");
}

void require_one_point(const search::Space& space, std::string_view command) {
  if (space.size() == 0) throw text::InputError(space.why_empty());
  if (space.size() == 1) return;
  throw text::InputError(
      fmt::format("{} takes one point, and this spec has {}; narrow it with --set, or use 'plan' or 'run'", command,
                  text::with_commas(space.size())));
}

void add_shards_option(cli::Command& command, std::int64_t& shards) {
  command.option("--shards", shards, "Write N files side by side, and a small output that names them", 1);
}

void add_run_options(cli::Command& command, runner::RunOptions& options) {
  command.option("-o,--output", options.output, "The HDF5 file to write");
  command.flag("--dry-run", options.dry_run, "Count the work and estimate the file's size, and write nothing");
  command.option("--threads", options.threads,
                 "Threads in each rank (default: every core alone; under a launcher 1, or Slurm's --cpus-per-task)", 1);
  command.flag("--force", options.force, "Replace the output if it exists; unfinished work is still resumed");
  add_shards_option(command, options.shards);
  command.option("--task", options.task, "I/N: do only share I of N, counted from 0, and leave the merge for later");
  command.flag("--no-merge", options.no_merge, "Leave the finished blocks for 'ranksweep merge'");
  command.format(options.format);
}

}  // namespace ranksweep
