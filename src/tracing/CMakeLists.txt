ranksweep_part(tracing USES tracefile sweep report LINKS fmt::fmt)
set_source_files_properties(corpus.cpp trace_job.cpp from_results.cpp PROPERTIES COMPILE_OPTIONS -O1)
