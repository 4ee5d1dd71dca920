ranksweep_library(USES model parallel training)
