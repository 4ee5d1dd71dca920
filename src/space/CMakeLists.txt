ranksweep_part(space USES cost)
