# The structured families, their reference and the checker. They need only the SDK's headers.
add_library(planner_families STATIC
  case_runner.cpp cases.cpp checker.cpp families.cpp planner_library.cpp policy_chain.cpp
  process_pool.cpp reference.cpp state_elimination.cpp summary.cpp)
target_link_libraries(planner_families PUBLIC rlhost::sdk ${CMAKE_DL_LIBS})
# The reference is computed here, and not in the product.
target_compile_options(planner_families PRIVATE -O2)
set_target_properties(planner_families PROPERTIES UNITY_BUILD ${RLHOST_UNITY} UNITY_BUILD_BATCH_SIZE 0)

add_executable(planner_stress stress_main.cpp)
target_link_libraries(planner_stress PRIVATE planner_families)
set_target_properties(planner_stress PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
add_dependencies(planner_stress agents_planners)

rlhost_add_plugin(faulty_planner faulty_planner.cpp)

# The cases that ctest runs: 7 cycles through the 12 families and the 7 criterion slots.
set(case_count 588)
set_target_properties(planner_families PROPERTIES TEST_CASE_COUNT ${case_count})

if(NOT WIN32 AND NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  include(sanitized_planners.cmake)
endif()
