find_package(Eigen3 CONFIG REQUIRED)
rlhost_add_family(plugin.cpp LINK Eigen3::Eigen)
