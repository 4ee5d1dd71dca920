find_package(ZLIB REQUIRED)
ranksweep_part(tabular USES support LINKS fmt::fmt ZLIB::ZLIB)
set_source_files_properties(csv_layout.cpp text_table.cpp where_parser.cpp PROPERTIES COMPILE_OPTIONS -O1)
