find_package(Boost REQUIRED)
ranksweep_part(stats USES base LINKS Boost::headers)
set_source_files_properties(distributions.cpp PROPERTIES COMPILE_OPTIONS -O1)
