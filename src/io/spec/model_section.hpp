// The `model:` section.
#pragma once

#include "core/layers/kinds.hpp"
#include "io/spec/key.hpp"

namespace ranksweep::spec {

// `family` and `parameters`.
const std::vector<Key>& model_lead_keys();
std::vector<std::string> model_key_names();

std::vector<model::Model> read_models(const Node& section);
// One entry, whose names are not yet told apart.
std::vector<model::Model> read_model_entry(const Node& entry);

// Every key but the name.
KeyTexts described_model(const model::Model& model);
std::string model_text(const model::Model& model);

}  // namespace ranksweep::spec
