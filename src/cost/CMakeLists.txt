ranksweep_part(cost USES layout)
# As one unit, the small steps of an estimate inline into each other.
set_target_properties(rs_cost PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
