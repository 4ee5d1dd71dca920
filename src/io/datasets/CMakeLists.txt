find_package(simdjson REQUIRED)
find_package(nlohmann_json REQUIRED)
find_library(UTF8PROC_LIBRARY utf8proc REQUIRED)
find_path(UTF8PROC_INCLUDE_DIR utf8proc.h REQUIRED)
ranksweep_library(USES base training search text tables store spec
  LINKS fmt::fmt simdjson::simdjson nlohmann_json::nlohmann_json ${UTF8PROC_LIBRARY})
target_include_directories(rs_datasets SYSTEM PRIVATE ${UTF8PROC_INCLUDE_DIR})
# These run once for each file, and their libraries are slow to optimise.
set_source_files_properties(json_repair.cpp name_pattern.cpp PROPERTIES COMPILE_OPTIONS -O0)
