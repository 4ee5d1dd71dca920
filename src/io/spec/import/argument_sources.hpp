// The files that a job's arguments come in, each as Megatron-LM's flags.
#pragma once

#include "io/shell/script.hpp"
#include "io/spec/import/argument_list.hpp"

namespace ranksweep::spec {

// Whether the text has variables, branches or other files, and so is more than a list of words.
bool needs_shell(std::string_view text);
// The flags of the command that starts the training, with those of its DeepSpeed configuration. It warns of each guess
// that they hang on.
ArgumentList script_arguments(const std::string& text, const Origin& origin, const shell::Texts& variables);
// For a list of words that names such a configuration.
void add_deepspeed_config(ArgumentList& flags, const shell::Script& script, const shell::Outcome& outcome = {});

// Megatron's "num_layers ...... 32" at the head of a log.
bool has_printed_arguments(std::string_view text);
ArgumentList printed_arguments(std::string_view text, const Origin& origin);

// The YAML of NeMo, Megatron Bridge and Primus, or one whose keys are flags.
bool is_recipe(std::string_view text);
ArgumentList recipe_arguments(std::string_view text, const Origin& origin);

}  // namespace ranksweep::spec
