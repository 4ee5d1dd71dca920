# ranksweep_embed(PART FUNCTION [NAME FILE]...)
#
# Gives the part a FUNCTION that returns the files of its web/ folder, each named PART/FILE, and the other files listed.
function(ranksweep_embed part function)
  file(GLOB files CONFIGURE_DEPENDS web/*.js web/*.css)
  list(TRANSFORM files REPLACE ".*/" "${part}/" OUTPUT_VARIABLE names)
  while(ARGN)
    list(POP_FRONT ARGN name file)
    list(APPEND names ${name})
    list(APPEND files ${file})
  endwhile()
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${function}.cpp)
  set(script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/embed.cmake)
  add_custom_command(OUTPUT ${source}
    COMMAND ${CMAKE_COMMAND} -DOUTPUT=${source} -DFUNCTION=${function} "-DNAMES=${names}" "-DFILES=${files}" -P ${script}
    DEPENDS ${files} ${script} COMMENT "Embedding the files of ${part}" VERBATIM)
  target_sources(rs_${part} PRIVATE ${source})
  set_source_files_properties(${source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS "-O0;-Wno-overlength-strings")
endfunction()
