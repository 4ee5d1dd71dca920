ranksweep_library(USES text output store runner LINKS fmt::fmt)
target_compile_options(rs_slurm PRIVATE -O1)
