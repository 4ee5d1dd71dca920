# Another project, which sees only the installed package. tests/programs/test_install.py builds it.
cmake_minimum_required(VERSION 3.16)
project(consumer CXX)

find_package(ranksweep 0.1 REQUIRED)
add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE ranksweep::ranksweep)
