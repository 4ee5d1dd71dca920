// Prints the CPU seconds that rank 0 spends on a request for work.
//
//   mpirun -n 2 request_cost REQUESTS
#include <fmt/core.h>

#include <cstdlib>
#include <ctime>

#include "jobs/runner/work_queue.hpp"

namespace ranksweep::runner {
namespace {

// Polls that find nothing are left out: a real rank 0 sleeps between them.
void serve_all(const World& world, std::int64_t requests) {
  WorkQueue queue(world.size() - 1);
  for (std::int64_t block = 0; block < requests; ++block) queue.add(block);
  std::clock_t spent = 0;
  while (!queue.all_ranks_ended()) {
    const std::clock_t start = std::clock();
    if (world.serve_request([&](const WorkRequest& request) { return queue.answer(request); })) {
      spent += std::clock() - start;
    }
  }
  fmt::print("{}\n", static_cast<double>(spent) / CLOCKS_PER_SEC / static_cast<double>(requests));
}

}  // namespace
}  // namespace ranksweep::runner

int main(int argc, char** argv) try {
  const ranksweep::runner::World world;
  if (argc != 2 || world.size() < 2) return EXIT_FAILURE;
  if (world.is_root()) {
    ranksweep::runner::serve_all(world, std::strtoll(argv[1], nullptr, 10));
    return EXIT_SUCCESS;
  }
  while (world.request_work({.wanted = 1}).count > 0) continue;
  world.request_work({});
  return EXIT_SUCCESS;
} catch (...) {
  return EXIT_FAILURE;
}
