# Compiles the core, engine/ and the reader of Hugging Face configs to WebAssembly, and embeds it with the analyzer's scripts.
find_program(RANKSWEEP_WASM_COMPILER NAMES clang++-19 clang++ DOC "A Clang that can compile the analyzer to WebAssembly")
set(RANKSWEEP_WASM_FLAGS "" CACHE STRING "More flags for that compiler, such as --sysroot")
option(RANKSWEEP_ANALYZER "Build the analyzer page where the WebAssembly toolchain is installed" ON)
separate_arguments(own_flags UNIX_COMMAND "${RANKSWEEP_WASM_FLAGS}")
set(wasm_compile ${RANKSWEEP_WASM_COMPILER} --target=wasm32-wasi -std=c++20 -fno-exceptions -fno-rtti -ffp-contract=off
  ${own_flags})
set(wasm_command ${wasm_compile} -mexec-model=reactor -Wl,--strip-all -Wl,--stack-first -Wl,-z,stack-size=1048576)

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
  # As one source, files compile in a fraction of the time. The linker drops what the page never calls.
  function(ranksweep_wasm_object name flags)
    list(TRANSFORM ARGN REPLACE ".+" "#include \"\\0\"\n" OUTPUT_VARIABLE includes)
    string(JOIN "" includes ${includes})
    file(CONFIGURE OUTPUT ${name}.cpp CONTENT "${includes}" @ONLY)
    set(object ${CMAKE_CURRENT_BINARY_DIR}/${name}.o)
    add_custom_command(OUTPUT ${object}
      COMMAND ${wasm_compile} ${flags} -I${source} -MD -MF ${object}.d -MT ${object} -c ${name}.cpp -o ${object}
      DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp DEPFILE ${object}.d COMMENT "Compiling ${name} to WebAssembly" VERBATIM)
  endfunction()

  file(GLOB_RECURSE core CONFIGURE_DEPENDS ${source}/core/*.cpp)
  file(GLOB questions CONFIGURE_DEPENDS engine/*.cpp)
  ranksweep_wasm_object(whole_engine -O2 ${core} ${questions})

  # Only fmt's headers, and not the host's others beside them.
  find_path(RANKSWEEP_FMT_HEADERS format.h PATH_SUFFIXES fmt HINTS ${fmt_DIR}/../../../include REQUIRED)
  file(COPY ${RANKSWEEP_FMT_HEADERS} DESTINATION wasm-include)
  set(with_fmt -isystem wasm-include -DFMT_HEADER_ONLY -DFMT_DEPRECATED_HEAVY_CORE -DFMT_STATIC_THOUSANDS_SEPARATOR=44)
  set(readers text/errors text/host text/text tables/cell_text spec/entry_names spec/key spec/model_section spec/node
    spec/record_section spec/units spec/yaml_text spec/import/config_defaults spec/import/config_reader
    spec/import/config_types spec/import/hugging_face)
  list(TRANSFORM readers REPLACE ".+" "io/\\0.cpp")
  ranksweep_wasm_object(config_reader "-Oz;-fexceptions;${with_fmt}"
    analysis/web/engine/config/wasi_support.hpp analysis/web/engine/config/config.cpp ${readers})

  # The readers also name the catalogue and the YAML parser, which a config never reaches. Those stay imports.
  set(wasm ${CMAKE_CURRENT_BINARY_DIR}/engine.wasm)
  add_custom_command(OUTPUT ${wasm}
    COMMAND ${wasm_command} -O2 whole_engine.o config_reader.o -o ${wasm} -Wl,--import-undefined
      -Wl,--export=ranksweep_request,--export=ranksweep_estimate,--export=ranksweep_best,--export=ranksweep_config
    DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/whole_engine.o ${CMAKE_CURRENT_BINARY_DIR}/config_reader.o VERBATIM)
  set(engine engine ${wasm})
else()
  ranksweep_leave_out("Without a WebAssembly toolchain, `ranksweep-report analyzer` is left out")
endif()
ranksweep_embed(analyzer analyzer_assets ${engine})
