find_package(GTest REQUIRED)

# Tests spend their time in the product, so their own code is compiled without optimisation.
add_compile_options($<$<CONFIG:Release>:-O0>)

add_library(rlhost_testing STATIC support/testing.cpp)
target_compile_definitions(rlhost_testing PRIVATE RLHOST_SOURCE_DIRECTORY="${PROJECT_SOURCE_DIR}")
target_link_libraries(rlhost_testing PUBLIC rlhost::framework GTest::gtest_main)

# Each file in test_plugins/ is a library. Those in test_plugins/unusable/ cannot be loaded.
add_custom_target(rlhost_test_plugins)
file(GLOB_RECURSE plugin_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
  test_plugins/*.c test_plugins/*.cpp)
foreach(source IN LISTS plugin_sources)
  cmake_path(GET source STEM name)
  cmake_path(GET source PARENT_PATH directory)
  rlhost_add_plugin(test_plugin_${name} ${source} OUTPUT_NAME ${name})
  set_target_properties(test_plugin_${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${directory})
  add_dependencies(rlhost_test_plugins test_plugin_${name})
endforeach()

add_subdirectory(fuzz)
add_subdirectory(plugins/planners/structured)

# Each *_test.cpp is an executable. An optional *_test.cmake beside it configures the target ${name}.
file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS *_test.cpp)
foreach(source IN LISTS test_sources)
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE rlhost_testing)
  cmake_path(REPLACE_EXTENSION source cmake OUTPUT_VARIABLE suite_settings_file)
  include(${suite_settings_file} OPTIONAL)
  add_test(NAME ${name} COMMAND ${name} --gtest_brief=1)
  if(RLHOST_FAIL_SKIPPED_TESTS)
    set_tests_properties(${name} PROPERTIES FAIL_REGULAR_EXPRESSION [=[\[  SKIPPED \]]=])
  endif()
endforeach()
