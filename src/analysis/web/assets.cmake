# ranksweep_embed(FOLDER FUNCTION [NAME FILE]...)
#
# Defines a FUNCTION that returns the files of scripts/FOLDER, each named FOLDER/FILE, and the other files listed.
function(ranksweep_embed folder function)
  file(GLOB files CONFIGURE_DEPENDS scripts/${folder}/*.js scripts/${folder}/*.css)
  list(TRANSFORM files REPLACE ".*/" "${folder}/" OUTPUT_VARIABLE names)
  while(ARGN)
    list(POP_FRONT ARGN name file)
    list(APPEND names ${name})
    list(APPEND files ${file})
  endwhile()
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${function}.cpp)
  set(script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/embed.cmake)
  add_custom_command(OUTPUT ${source}
    COMMAND ${CMAKE_COMMAND} -DOUTPUT=${source} -DFUNCTION=${function} "-DNAMES=${names}" "-DFILES=${files}" -P ${script}
    DEPENDS ${files} ${script} COMMENT "Embedding the files of ${folder}" VERBATIM)
  target_sources(rs_web PRIVATE ${source})
  set_source_files_properties(${source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS "-O0;-Wno-overlength-strings")
endfunction()
