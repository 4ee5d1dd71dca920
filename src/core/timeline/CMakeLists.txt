ranksweep_library(USES base parallel training)
