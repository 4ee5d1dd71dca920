include(${CMAKE_CURRENT_LIST_DIR}/ranksweep-targets.cmake)
