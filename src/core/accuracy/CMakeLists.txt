ranksweep_library(USES parallel layers training)
