// A Hugging Face config.json as a model.
#pragma once

#include "core/model/model.hpp"
#include "io/spec/node.hpp"

namespace ranksweep::spec {

// `path` names the file, or the folder that holds it.
model::Model read_hugging_face(const Node& path);

// Refuses an architecture, or a setting of one, whose weights the model's keys cannot describe.
model::Model model_of_config(const Node& config);

}  // namespace ranksweep::spec
