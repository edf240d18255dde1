# A project of its own, as a CMake project has one compiler.
cmake_minimum_required(VERSION 4.4)
project(clang_plugins C CXX)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
add_subdirectory(../../../sdk sdk)
rlhost_add_plugin(portable ../portable.cpp)
rlhost_add_plugin(flawed ../../test_plugins/apart/flawed.c)
