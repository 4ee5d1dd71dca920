# For tools/bench.
add_executable(request_cost request_cost.cpp)
target_link_libraries(request_cost PRIVATE rs_runner fmt::fmt)
set_target_properties(request_cost PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
