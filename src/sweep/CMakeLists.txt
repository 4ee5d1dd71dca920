ranksweep_part(sweep USES run explain spec LINKS fmt::fmt)
