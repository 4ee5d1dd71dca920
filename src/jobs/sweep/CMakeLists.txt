ranksweep_library(USES base training search text store spec runner LINKS fmt::fmt)
