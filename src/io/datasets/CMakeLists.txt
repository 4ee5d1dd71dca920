find_package(simdjson REQUIRED)
find_package(nlohmann_json REQUIRED)
ranksweep_library(USES base training search text tables store spec
  LINKS fmt::fmt simdjson::simdjson nlohmann_json::nlohmann_json)
# These run once for each file, and their libraries are slow to optimise.
set_source_files_properties(json_repair.cpp name_pattern.cpp PROPERTIES COMPILE_OPTIONS -O0)
