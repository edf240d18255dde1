# Each file in baselines/ is a single-purpose program, built as its author would build it.
file(GLOB baselines CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/baselines/*.cpp)
foreach(source IN LISTS baselines)
  cmake_path(GET source STEM name)
  add_executable(baseline_${name} ${source})
  target_compile_options(baseline_${name} PRIVATE -O3 -march=native -ffp-contract=fast)
  add_dependencies(rlhost_benchmarks baseline_${name})
endforeach()

foreach(name garnet plain_classes)
  rlhost_add_plugin(${name} ${CMAKE_CURRENT_LIST_DIR}/${name}.cpp)
  add_dependencies(rlhost_benchmarks ${name})
endforeach()
