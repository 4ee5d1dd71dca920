ranksweep_part(spec USES space cli tabular)
