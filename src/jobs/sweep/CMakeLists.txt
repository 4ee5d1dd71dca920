ranksweep_library(USES base parallel training search text store spec runner LINKS fmt::fmt)
