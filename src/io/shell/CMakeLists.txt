find_package(nlohmann_json REQUIRED)
ranksweep_library(USES text LINKS fmt::fmt nlohmann_json::nlohmann_json)
target_compile_options(rs_shell PRIVATE -O1)  # Scripts are short.
