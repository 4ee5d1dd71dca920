ranksweep_library(USES base parallel layers training)
