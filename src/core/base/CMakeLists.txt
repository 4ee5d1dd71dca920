ranksweep_library()
