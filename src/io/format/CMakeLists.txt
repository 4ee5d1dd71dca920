find_package(nlohmann_json REQUIRED)
ranksweep_library(USES text LINKS fmt::fmt nlohmann_json::nlohmann_json)
