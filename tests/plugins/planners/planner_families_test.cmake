# Replaces rlhost_testing, because this suite does not use the framework.
set_property(TARGET ${name} PROPERTY LINK_LIBRARIES planner_families GTest::gtest_main)
get_target_property(case_count planner_families TEST_CASE_COUNT)
target_compile_definitions(${name} PRIVATE
  RLHOST_CASE_COUNT=${case_count} RLHOST_PLANNERS_LIBRARY="$<TARGET_FILE:agents_planners>")
target_compile_options(${name} PRIVATE -O1)
add_dependencies(${name} agents_planners)
