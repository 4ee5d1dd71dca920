ranksweep_part(slurm USES run LINKS fmt::fmt)
target_compile_options(rs_slurm PRIVATE -O1)
