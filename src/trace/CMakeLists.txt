ranksweep_part(trace USES cost)
