include(${CMAKE_CURRENT_LIST_DIR}/reference_learners.cmake)
