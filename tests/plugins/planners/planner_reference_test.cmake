# Replaces rlhost_testing, because this suite does not use the framework.
set_property(TARGET ${name} PROPERTY LINK_LIBRARIES planner_families GTest::gtest_main)
