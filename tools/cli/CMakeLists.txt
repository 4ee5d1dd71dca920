find_package(CLI11 REQUIRED)
ranksweep_library(USES base text output format LINKS fmt::fmt CLI11::CLI11)
target_compile_options(rs_cli PRIVATE -O1)  # Parsing a command line is no hot path, and CLI11 is slow to optimise.
