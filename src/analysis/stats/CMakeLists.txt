find_package(Boost REQUIRED)
ranksweep_library(USES base datasets LINKS Boost::headers)
set_source_files_properties(distributions.cpp PROPERTIES COMPILE_OPTIONS -O1)
