find_package(simdjson REQUIRED)
find_package(nlohmann_json REQUIRED)
ranksweep_part(data USES stats store tabular LINKS fmt::fmt simdjson::simdjson nlohmann_json::nlohmann_json)
# These run once for each file, and their libraries are slow to optimise.
set_source_files_properties(json_repair.cpp name_pattern.cpp PROPERTIES COMPILE_OPTIONS -O0)
set_source_files_properties(dataset_names.cpp facts.cpp input_files.cpp json_document.cpp load.cpp log_source.cpp
  PROPERTIES COMPILE_OPTIONS -O1)
