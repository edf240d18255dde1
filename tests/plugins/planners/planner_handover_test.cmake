# Replaces rlhost_testing, because this suite does not use the framework.
set_property(TARGET ${name} PROPERTY LINK_LIBRARIES planner_families GTest::gmock_main)
target_compile_definitions(${name} PRIVATE RLHOST_PLANNERS_LIBRARY="$<TARGET_FILE:agents_planners>")
add_dependencies(${name} agents_planners)
