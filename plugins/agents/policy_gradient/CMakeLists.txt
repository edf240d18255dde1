rlhost_add_family(plugin.cpp)
