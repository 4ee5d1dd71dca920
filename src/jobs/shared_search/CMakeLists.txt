ranksweep_library(USES search LINKS Threads::Threads)
