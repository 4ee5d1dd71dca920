ranksweep_part(base)
