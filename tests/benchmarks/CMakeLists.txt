# A benchmark has a folder with its own CMakeLists.txt, or a NAME.cmake here, and adds what it
# needs to the target rlhost_benchmarks. Programs and plugins go to build/benchmarks/.
add_custom_target(rlhost_benchmarks)
add_dependencies(rlhost_benchmarks rlhost rlhost_plugins)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/benchmarks)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/benchmarks)

file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt *.cmake)
foreach(list IN LISTS lists)
  include(${list})
endforeach()
