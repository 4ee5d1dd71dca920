// A Hugging Face config.json as a model.
#pragma once

#include "model/model.hpp"
#include "spec/node.hpp"

namespace ranksweep {

// `path` names the file, or the folder that holds it.
Model read_hugging_face(const Node& path);

// Refuses an architecture, or a setting of one, whose weights the model's keys cannot describe.
Model model_of_config(const Node& config);

}  // namespace ranksweep
