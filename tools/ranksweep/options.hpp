// Options that several commands share. Each target must live as long as the command's action.
#pragma once

#include "cli/command.hpp"
#include "core/search/space.hpp"
#include "io/spec/spec.hpp"
#include "jobs/runner/runner.hpp"

namespace ranksweep {

// Adds SPEC, --set, --model, --cluster, --seq-len, --global-batch and --profile.
void add_spec_options(cli::Command& command, spec::SpecOptions& options);
void add_megatron_args_option(cli::Command& command, spec::SpecOptions& options);

// Throws InputError unless the space has exactly one.
void require_one_point(const search::Space& space, std::string_view command);

// Adds -o, --dry-run, --threads, --force, --task, --no-merge and --format.
void add_run_options(cli::Command& command, runner::RunOptions& options);
void add_shards_option(cli::Command& command, std::int64_t& shards);

}  // namespace ranksweep
