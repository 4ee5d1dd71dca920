#include "cli/command.hpp"

int main(int argc, char** argv) {
  return ranksweep::cli::run_program("ranksweep", "Sweeps LLM training layouts and synthesises Megatron traces.", argc,
                                     argv);
}
