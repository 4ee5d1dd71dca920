ranksweep_library(USES base schedules parallel kernels training fabric)
