# The plugin sees the frozen header, and nothing of today's SDK.
add_library(test_plugin_frozen MODULE ${CMAKE_CURRENT_LIST_DIR}/plugin.c)
target_include_directories(test_plugin_frozen PRIVATE ${CMAKE_CURRENT_LIST_DIR}/abi_1)
set_target_properties(test_plugin_frozen PROPERTIES PREFIX "" OUTPUT_NAME frozen
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test_plugins/apart)
add_dependencies(${name} rlhost test_plugin_frozen)
