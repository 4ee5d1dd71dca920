ranksweep_library(USES model parallel kernels)
