add_dependencies(${name} rlhost rlhost_plugins)
