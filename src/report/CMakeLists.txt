ranksweep_part(report USES cli data spec tracefile LINKS fmt::fmt)
target_compile_options(rs_report PRIVATE -O1)  # The passes over the data are in other parts.
set_source_files_properties(best_search.cpp column_profile.cpp PROPERTIES COMPILE_OPTIONS -O2)
