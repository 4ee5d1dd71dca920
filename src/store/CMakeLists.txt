ranksweep_part(store USES support)
