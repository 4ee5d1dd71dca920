# Compiles the core and engine/ to WebAssembly, and embeds it with the analyzer's scripts.
find_program(RANKSWEEP_WASM_COMPILER NAMES clang++-19 clang++ DOC "A Clang that can compile the analyzer to WebAssembly")
set(RANKSWEEP_WASM_FLAGS "" CACHE STRING "More flags for that compiler, such as --sysroot")
option(RANKSWEEP_ANALYZER "Build the analyzer page where the WebAssembly toolchain is installed" ON)
separate_arguments(own_flags UNIX_COMMAND "${RANKSWEEP_WASM_FLAGS}")
set(wasm_command ${RANKSWEEP_WASM_COMPILER} --target=wasm32-wasi -mexec-model=reactor -std=c++20 -fno-exceptions
  -fno-rtti -ffp-contract=off -Wl,--strip-all -Wl,--stack-first -Wl,-z,stack-size=1048576 ${own_flags})

# Only success is remembered, so that a toolchain which is installed later is found.
if(RANKSWEEP_ANALYZER AND RANKSWEEP_WASM_COMPILER AND NOT RANKSWEEP_WASM_WORKS STREQUAL wasm_command)
  set(probe ${CMAKE_CURRENT_BINARY_DIR}/probe)
  file(WRITE ${probe}.cpp "#include <new>\nint* probe() { return new int; }\n")
  execute_process(COMMAND ${wasm_command} ${probe}.cpp -o ${probe}.wasm RESULT_VARIABLE failed OUTPUT_QUIET ERROR_QUIET)
  if(NOT failed)
    set(RANKSWEEP_WASM_WORKS "${wasm_command}" CACHE INTERNAL "")
  endif()
endif()

set(engine "")
if(RANKSWEEP_ANALYZER AND RANKSWEEP_WASM_WORKS STREQUAL wasm_command)
  set(source ${PROJECT_SOURCE_DIR}/src)
  file(GLOB_RECURSE core CONFIGURE_DEPENDS ${source}/core/*.cpp ${CMAKE_CURRENT_SOURCE_DIR}/engine/*.cpp)
  # As one source it compiles in a fraction of the time. The linker drops what the page never calls.
  list(TRANSFORM core REPLACE ".+" "#include \"\\0\"\n")
  string(JOIN "" includes ${core})
  file(CONFIGURE OUTPUT whole_engine.cpp CONTENT "${includes}" @ONLY)
  set(wasm ${CMAKE_CURRENT_BINARY_DIR}/engine.wasm)
  add_custom_command(OUTPUT ${wasm}
    COMMAND ${wasm_command} -O2 -I${source} -MD -MF ${wasm}.d -MT ${wasm} whole_engine.cpp -o ${wasm}
      -Wl,--export=ranksweep_request,--export=ranksweep_estimate,--export=ranksweep_best
    DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/whole_engine.cpp DEPFILE ${wasm}.d
    COMMENT "Compiling the cost model to WebAssembly" VERBATIM)
  set(engine engine ${wasm})
else()
  ranksweep_leave_out("Without a WebAssembly toolchain, `ranksweep-report analyzer` is left out")
endif()
ranksweep_embed(analyzer analyzer_assets ${engine})
