ranksweep_library(USES text LINKS fmt::fmt Threads::Threads)
target_compile_options(rs_output PRIVATE -O1)  # Its time is spent in system calls.
