add_dependencies(${name} rlhost)
