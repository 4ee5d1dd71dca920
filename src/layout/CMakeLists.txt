ranksweep_part(layout USES model hardware)
