#include "cli/command.hpp"

int main(int argc, char** argv) {
  return ranksweep::cli::run_program("ranksweep-report", "Reports on ranksweep's files and on measured runs.", argc,
                                     argv);
}
