ranksweep_library(USES base parallel layers training text format tables store datasets stats LINKS fmt::fmt)
target_compile_options(rs_reports PRIVATE -O1)  # The passes over the data are in other libraries.
set_source_files_properties(column_profile.cpp PROPERTIES COMPILE_OPTIONS -O2)
