cmake_minimum_required(VERSION 4.4)
set(CMAKE_BUILD_TYPE Release CACHE STRING "Debug or Release")
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
project(starter LANGUAGES CXX)

find_package(rlhost REQUIRED)
rlhost_add_plugin(plugin starter.cpp OUTPUT_NAME starter)
# Clang can also point out a member that nothing calls, such as a misspelt one.
target_compile_options(plugin PRIVATE -Wall $<$<CXX_COMPILER_ID:Clang>:-Wunused-member-function>)

# With this, an editor completes and checks the manifest.
if(NOT CMAKE_CROSSCOMPILING)
  add_custom_command(TARGET plugin POST_BUILD VERBATIM
    COMMAND rlhost::rlhost schema --plugin $<TARGET_FILE:plugin> > schema.json)
endif()

enable_testing()
add_test(NAME contract COMMAND rlhost::rlhost check $<TARGET_FILE:plugin>)
include(test.cmake)
