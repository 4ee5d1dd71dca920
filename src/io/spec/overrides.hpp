// Changes to a spec from the command line.
#pragma once

#include "io/spec/node.hpp"

namespace ranksweep::spec {

// Sets the key with that dotted path. A number in the path picks an entry of a list, and without one every entry
// changes. The value is YAML when it starts with a bracket, a brace or a quote, and otherwise a list with commas.
void override_key(Node& root, std::string_view path, std::string_view value, const Origin& origin);

// KEY=VALUE, as given to --set.
void apply_setting(Node& root, const std::string& setting, const Origin& origin);

}  // namespace ranksweep::spec
