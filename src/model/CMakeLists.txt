ranksweep_part(model USES base)
