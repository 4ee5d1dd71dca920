// Tells which kind of file holds a job's arguments, and settles the values that it leaves unknown.
#pragma once

#include "io/spec/import/argument_list.hpp"

namespace ranksweep::spec {

// `given` is as for `read_megatron_arguments`. Throws InputError that names every size which neither has.
ArgumentList arguments_of_file(std::string_view text, const Origin& origin, const Node& given);

// The KEY=VALUE of each of the file's comments that starts with kSettingComment.
std::vector<Node> setting_comments(std::string_view text, Origin origin);

}  // namespace ranksweep::spec
