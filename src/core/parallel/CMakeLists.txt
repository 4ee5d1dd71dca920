ranksweep_library(USES base model hardware schedules)
