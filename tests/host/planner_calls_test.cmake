add_dependencies(${name} rlhost test_plugin_faulty test_plugin_mock_planner)
