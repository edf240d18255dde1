rlhost_add_family(plugin.cpp UNITY_GROUP simd_agents LINK rlhost::simd)
