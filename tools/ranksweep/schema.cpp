#include "cli/command.hpp"
#include "spec/spec_schema.hpp"

namespace ranksweep {
namespace {

Action define_schema(Command& command) {
  command.example("ranksweep schema > ranksweep.schema.json");
  return [] { print(to_json(spec_schema()) + "\n"); };
}

const CommandRegistration kSchemaCommand(92, "schema", "Print the JSON Schema of specs, for editors", define_schema);

}  // namespace
}  // namespace ranksweep
