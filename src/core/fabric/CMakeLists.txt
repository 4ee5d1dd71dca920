ranksweep_library(USES base hardware)
