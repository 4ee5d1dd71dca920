ranksweep_library(USES parallel training search timeline text store spec datasets runner sweep LINKS fmt::fmt)
