ranksweep_library(USES hardware parallel)
