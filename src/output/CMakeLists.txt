find_package(nlohmann_json REQUIRED)
ranksweep_part(output USES support LINKS fmt::fmt nlohmann_json::nlohmann_json)
