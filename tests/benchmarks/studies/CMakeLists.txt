add_executable(unguarded ${CMAKE_CURRENT_LIST_DIR}/unguarded.cpp)
target_link_libraries(unguarded PRIVATE rlhost::framework)
add_dependencies(rlhost_benchmarks unguarded)
