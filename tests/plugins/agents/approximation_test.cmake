# The suite solves least-squares problems of its own, which is too slow without optimisation.
find_package(Eigen3 CONFIG REQUIRED)
target_link_libraries(${name} PRIVATE Eigen3::Eigen)
target_compile_options(${name} PRIVATE -O1)

include(${CMAKE_CURRENT_LIST_DIR}/reference_learners.cmake)
