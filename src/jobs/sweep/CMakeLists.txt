ranksweep_library(USES base parallel training search shared_search text store spec runner LINKS fmt::fmt)
