# Replaces rlhost_testing, because this suite does not use the framework.
set_property(TARGET ${name} PROPERTY LINK_LIBRARIES planner_families GTest::gtest_main)
target_compile_definitions(${name} PRIVATE RLHOST_FAULTY_LIBRARY="$<TARGET_FILE:faulty_planner>")
add_dependencies(${name} faulty_planner)
