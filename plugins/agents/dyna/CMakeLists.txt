rlhost_add_family(plugin.cpp LINK rlhost::simd)
