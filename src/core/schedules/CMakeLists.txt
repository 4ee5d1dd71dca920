ranksweep_library(USES base)
