ranksweep_library(USES parallel training search timeline fabric text store spec datasets runner sweep LINKS fmt::fmt)
