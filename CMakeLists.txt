cmake_minimum_required(VERSION 3.25)
# C is enabled because FindHDF5 probes with it.
project(ranksweep VERSION 0.1.0 LANGUAGES C CXX
  DESCRIPTION "Sweeps LLM training layouts and synthesises Megatron traces")

option(RANKSWEEP_TESTS "Build the tests and benchmarks" ON)
option(RANKSWEEP_WERROR "Treat compiler warnings as errors" OFF)
option(RANKSWEEP_STRICT "Fail where a part or a test would be left out" OFF)
set(RANKSWEEP_SANITIZE OFF CACHE STRING "address (or ON) for ASan with UBSan, or thread for TSan")
set(RANKSWEEP_OPTIMIZE "" CACHE STRING "An -O flag that overrides all others, outside src/core")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
# Most of a file's compile time is its headers, which a library's files share. Local names must differ within a library.
option(CMAKE_UNITY_BUILD "Compile each target's files in batches" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 10 CACHE STRING "Files in a batch; 0 for all")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# No fused multiply-add: every machine and the browser then round alike.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers -ffp-contract=off
  -fno-math-errno -fno-semantic-interposition)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  add_compile_options(-Wno-restrict)  # GCC 12 raises it falsely on std::string's operator+ (GCC bug 105651).
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_UNITY_BUILD)
  add_compile_options(-Wno-subobject-linkage)  # It takes the sources that a batch includes for headers.
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  # GCC clears and copies a small struct with `rep`, which takes longer to start than most formulas take to run.
  add_compile_options(-mmemset-strategy=vector_loop:512:noalign,libcall:-1:noalign
    -mmemcpy-strategy=vector_loop:512:noalign,libcall:-1:noalign)
endif()
if(RANKSWEEP_WERROR)
  add_compile_options(-Werror)
endif()
if(RANKSWEEP_SANITIZE)
  set(sanitizers -fsanitize=$<IF:$<STREQUAL:${RANKSWEEP_SANITIZE},thread>,thread,address$<COMMA>undefined>)
  add_compile_options(${sanitizers} -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
  add_link_options(${sanitizers})
endif()

include(tools/cmake/testing.cmake)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
add_compile_definitions(FMT_DEPRECATED_HEAVY_CORE)  # Newer versions keep fmt::format in fmt/core.h only with this.
if(RANKSWEEP_TESTS)
  find_package(GTest QUIET)
  if(NOT GTest_FOUND)
    ranksweep_leave_out("GoogleTest was not found, so the tests are left out")
    set(RANKSWEEP_TESTS OFF)
  endif()
  enable_testing()
else()
  ranksweep_leave_out("RANKSWEEP_TESTS is off, so the tests are left out")
endif()

include(tools/cmake/libraries.cmake)
ranksweep_add_groups(core)
if(RANKSWEEP_OPTIMIZE)
  string(APPEND CMAKE_CXX_COMPILE_OBJECT " ${RANKSWEEP_OPTIMIZE}")  # The last -O on a command line wins.
endif()
ranksweep_add_groups(io jobs analysis)
add_subdirectory(src/api)
ranksweep_unit_tests(api ranksweep_library src/api tests/api)
add_subdirectory(tools)
include(tools/cmake/install.cmake)
if(RANKSWEEP_TESTS)
  add_subdirectory(tests)
endif()
ranksweep_check_dependencies()
