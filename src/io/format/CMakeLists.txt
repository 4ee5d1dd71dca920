find_package(nlohmann_json REQUIRED)
ranksweep_library(USES base text LINKS fmt::fmt nlohmann_json::nlohmann_json)
