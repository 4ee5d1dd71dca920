ranksweep_library(USES base model schedules parallel layers)
# As one unit, the small steps of an estimate inline into each other.
set_target_properties(rs_training PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
