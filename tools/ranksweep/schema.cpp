#include "cli/command.hpp"
#include "io/spec/spec_schema.hpp"

namespace ranksweep {
namespace {

cli::Action define_schema(cli::Command& command) {
  command.example("ranksweep schema > ranksweep.schema.json");
  return [] { format::print(format::to_json(spec::spec_schema()) + "\n"); };
}

const cli::CommandRegistration kSchemaCommand(92, "schema", "Print the JSON Schema of specs, for editors",
                                              define_schema);

}  // namespace
}  // namespace ranksweep
