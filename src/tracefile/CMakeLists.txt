ranksweep_part(tracefile USES trace store output LINKS fmt::fmt)
set_source_files_properties(summary_tables.cpp PROPERTIES COMPILE_OPTIONS -O1)
