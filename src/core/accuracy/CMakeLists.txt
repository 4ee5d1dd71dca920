ranksweep_library(USES base hardware model schedules parallel layers training)
