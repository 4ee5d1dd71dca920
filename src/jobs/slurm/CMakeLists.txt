ranksweep_library(USES text store runner LINKS fmt::fmt)
target_compile_options(rs_slurm PRIVATE -O1)
