find_package(simdjson REQUIRED)
ranksweep_library(USES base hardware parallel layers training accuracy search text format tables store spec datasets advice
  reports LINKS fmt::fmt simdjson::simdjson)
target_compile_options(rs_web PRIVATE -O1)
set_source_files_properties(cell_winners.cpp PROPERTIES COMPILE_OPTIONS -O2)  # It visits every row many times.

find_file(RANKSWEEP_CHART_JS chart.min.js PATHS /usr/share/javascript/chart.js DOC "The browser build of Chart.js 3")
find_file(RANKSWEEP_CHART_JS_LICENCE NAMES copyright LICENSE.md PATHS /usr/share/doc/libjs-chart.js NO_DEFAULT_PATH
  DOC "The licence notice of Chart.js; without it, reports carry the one at the head of the library")
set(library "")
if(RANKSWEEP_CHART_JS)
  list(APPEND library chart-library ${RANKSWEEP_CHART_JS})
  if(RANKSWEEP_CHART_JS_LICENCE)
    list(APPEND library chart-licence ${RANKSWEEP_CHART_JS_LICENCE})
  endif()
else()
  ranksweep_leave_out("Chart.js (libjs-chart.js) was not found, so `ranksweep-report html` is left out")
endif()
include(assets.cmake)
ranksweep_embed(pages report_assets ${library})
include(analyzer.cmake)
