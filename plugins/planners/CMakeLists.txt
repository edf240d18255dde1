find_package(Eigen3 CONFIG REQUIRED)
find_package(Boost 1.74 CONFIG REQUIRED)
rlhost_add_family(plugin.cpp graph/minimum_degree.cpp precise/multiprecision.cpp
  KIND agents LINK Eigen3::Eigen Boost::headers)
# The 320-bit fallback is rarely called, and Boost.Multiprecision is slow to compile at -O3.
set_property(SOURCE precise/multiprecision.cpp PROPERTY COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)
