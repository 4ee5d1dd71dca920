ranksweep_library(USES base parallel training search text format spec datasets advice LINKS fmt::fmt)
target_compile_options(rs_diagnosis PRIVATE -O1)  # Its time goes into the cost model.
