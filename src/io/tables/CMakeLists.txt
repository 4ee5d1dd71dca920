find_package(ZLIB REQUIRED)
ranksweep_library(USES text LINKS fmt::fmt ZLIB::ZLIB)
