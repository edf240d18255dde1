target_link_libraries(${name} PRIVATE rlhost::simd)
