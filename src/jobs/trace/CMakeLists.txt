ranksweep_library(USES training search timeline text store spec datasets runner sweep LINKS fmt::fmt)
