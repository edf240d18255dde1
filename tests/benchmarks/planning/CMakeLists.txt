rlhost_add_plugin(planning_families ${CMAKE_CURRENT_LIST_DIR}/families.cpp
  ${PROJECT_SOURCE_DIR}/tests/plugins/planners/structured/families.cpp)
target_include_directories(planning_families PRIVATE ${PROJECT_SOURCE_DIR})
add_executable(planning_benchmark ${CMAKE_CURRENT_LIST_DIR}/driver.cpp)
target_link_libraries(planning_benchmark PRIVATE rlhost::framework)
target_compile_definitions(planning_benchmark PRIVATE FAMILIES="$<TARGET_FILE:planning_families>")
add_dependencies(planning_benchmark planning_families)
add_dependencies(rlhost_benchmarks planning_benchmark)
