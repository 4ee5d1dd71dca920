ranksweep_library(USES parallel layers training accuracy search shared_search text format spec LINKS fmt::fmt)
target_compile_options(rs_advice PRIVATE -O1)  # Its time goes into the search and the cost model.
