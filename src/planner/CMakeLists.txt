ranksweep_part(planner USES explain spec LINKS fmt::fmt)
target_compile_options(rs_planner PRIVATE -O1)  # Its time goes into the search, in src/space.
set_target_properties(rs_planner PROPERTIES UNITY_BUILD ON)
