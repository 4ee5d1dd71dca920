# Writes OUTPUT, a source that defines model_digest() from the contents of the files in SOURCES.
set(digest "")
foreach(source IN LISTS SOURCES)
  file(SHA256 ${source} next)
  string(SHA256 digest "${digest}${next}")
endforeach()
string(SUBSTRING ${digest} 0 12 digest)
file(WRITE ${OUTPUT} "namespace ranksweep::runner {\nconst char* model_digest() { return \"${digest}\"; }\n}\n")
