# Links the reference learners to the suite ${name}. They take millions of steps, so they are a
# library that is compiled with optimisation.
if(NOT TARGET reference_learners)
  add_library(reference_learners STATIC ${CMAKE_CURRENT_LIST_DIR}/reference_learners.cpp)
  target_link_libraries(reference_learners PRIVATE rlhost::framework)
  target_compile_options(reference_learners PRIVATE -O2)
endif()
target_link_libraries(${name} PRIVATE reference_learners)
