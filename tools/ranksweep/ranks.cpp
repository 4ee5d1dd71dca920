#include <fmt/core.h>

#include "cli/command.hpp"
#include "jobs/runner/world.hpp"

namespace ranksweep {
namespace {

cli::Action define_ranks(cli::Command& command) {
  command.example("srun --mpi=pmix -n 4 ranksweep ranks");
  return [] {
    const runner::World world;
    if (world.is_root()) format::print(fmt::format("{}\n", world.size()));
  };
}

const cli::CommandRegistration kRanksCommand(75, "ranks", "Count the ranks that a launcher has joined in MPI",
                                             define_ranks);

}  // namespace
}  // namespace ranksweep
