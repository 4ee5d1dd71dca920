ranksweep_part(run USES store cli)
