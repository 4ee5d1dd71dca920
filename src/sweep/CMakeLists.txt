ranksweep_part(sweep USES run space spec LINKS fmt::fmt)
