ranksweep_part(tracing USES tracefile run spec LINKS fmt::fmt)
