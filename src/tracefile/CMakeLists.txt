ranksweep_part(tracefile USES trace store output LINKS fmt::fmt)
