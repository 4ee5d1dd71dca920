// The `model:` section.
#pragma once

#include "model/model.hpp"
#include "spec/key.hpp"

namespace ranksweep {

// The keys of a model's shape and traits.
const Fields<Model>& model_fields();
// `family` and `parameters`.
const std::vector<Key>& model_lead_keys();
std::vector<std::string> model_key_names();

std::vector<Model> read_models(const Node& section);
// One entry, whose names are not yet told apart.
std::vector<Model> read_model_entry(const Node& entry);

// Every key but the name.
KeyTexts described_model(const Model& model);
std::string model_text(const Model& model);

}  // namespace ranksweep
