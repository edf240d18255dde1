cmake_minimum_required(VERSION 4.4)
project(rlhost VERSION 1.0.0 LANGUAGES NONE)

# As a subproject, rlhost provides only the SDK, which has no required dependency.
if(NOT PROJECT_IS_TOP_LEVEL)
  add_subdirectory(sdk)
  return()
endif()

enable_language(C CXX)
set(min_gcc_version 16)
if(MINGW)
  set(min_gcc_version 15)  # The version of conda-forge's cross-compiler, gxx_win-64.
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS min_gcc_version)
  message(FATAL_ERROR "rlhost needs GCC ${min_gcc_version} or later, but ${CMAKE_CXX_COMPILER} is "
    "version ${CMAKE_CXX_COMPILER_VERSION}; see docs/install.md")
endif()

# A launcher that the user has set takes precedence, and an empty one disables ccache.
find_program(RLHOST_CCACHE ccache)
foreach(language C CXX)
  if(RLHOST_CCACHE AND NOT DEFINED CMAKE_${language}_COMPILER_LAUNCHER
      AND NOT DEFINED ENV{CMAKE_${language}_COMPILER_LAUNCHER})
    set(CMAKE_${language}_COMPILER_LAUNCHER ${RLHOST_CCACHE})
  endif()
endforeach()

option(RLHOST_BUILD_TESTS "Build the tests" OFF)
option(RLHOST_FAIL_SKIPPED_TESTS "Fail a suite that skips a test, for example because a tool is missing" OFF)
option(RLHOST_FUZZ "Build the fuzz targets with libFuzzer, as the preset fuzz does" OFF)
option(RLHOST_BUILD_BENCHMARKS "Build the benchmarks' baselines" OFF)
option(RLHOST_UNITY "Use unity builds: a clean build is faster, an incremental build slower" ON)
option(RLHOST_UNITY_PLUGINS "With RLHOST_UNITY, also compile plugin families in shared translation units" ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 23)
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_options(-Wall -Wextra -Wpedantic)

# The executable finds its files at these paths, relative to the install prefix.
set(RLHOST_PLUGIN_DIRECTORY lib/rlhost)
set(RLHOST_PLOTLY_FILE share/rlhost/plotly.js)

find_package(hwy CONFIG REQUIRED GLOBAL)

add_subdirectory(sdk)
add_custom_target(rlhost_plugins)
# Ninja starts the units in this order, and the framework has the longest.
add_subdirectory(framework)
add_subdirectory(plugins)
add_subdirectory(host)
include(cmake/install.cmake)
if(RLHOST_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
elseif(RLHOST_FUZZ)
  add_subdirectory(tests/fuzz)
endif()
if(RLHOST_BUILD_BENCHMARKS)
  add_subdirectory(tests/benchmarks)
endif()
