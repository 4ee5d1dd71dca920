ranksweep_part(explain USES space output LINKS fmt::fmt)
target_compile_options(rs_explain PRIVATE -O1)  # It only writes text.
set_target_properties(rs_explain PROPERTIES UNITY_BUILD ON)
