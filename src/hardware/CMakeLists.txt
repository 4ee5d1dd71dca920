ranksweep_part(hardware USES base)
