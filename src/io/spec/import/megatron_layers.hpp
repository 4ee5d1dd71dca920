// Megatron's flags for layers that differ, both ways.
#pragma once

#include "core/model/model.hpp"
#include "io/spec/import/argument_list.hpp"

namespace ranksweep::spec {

// A letter for each layer, or nothing unless every layer has one.
std::string hybrid_pattern_of(const model::Model& model);

// Each flag without its dashes, and its value, which is empty for a switch.
std::vector<std::pair<std::string_view, std::string>> layer_flags(const model::Model& model);

// Sets keys of a model's entry, which has its other flags' keys by now.
void read_layer_flags(ArgumentList& flags, Node& model);

// Null for a model that is no hybrid. A pattern gives the depth.
const Node* hybrid_pattern_flag(ArgumentList& flags);

}  // namespace ranksweep::spec
