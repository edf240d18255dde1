add_library(rlhost_sdk INTERFACE)
add_library(rlhost::sdk ALIAS rlhost_sdk)
target_include_directories(rlhost_sdk INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_compile_features(rlhost_sdk INTERFACE cxx_std_23)
# Fused multiply-adds would make results depend on the processor.
target_compile_options(rlhost_sdk INTERFACE -ffp-contract=off -fno-math-errno)
# On Windows, GCC implements std::print in this library.
target_link_libraries(rlhost_sdk INTERFACE $<$<AND:$<PLATFORM_ID:Windows>,$<CXX_COMPILER_ID:GNU>>:stdc++exp>)

find_package(hwy CONFIG QUIET GLOBAL)
if(hwy_FOUND)
  add_library(rlhost_simd INTERFACE)
  add_library(rlhost::simd ALIAS rlhost_simd)
  target_include_directories(rlhost_simd INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/simd/include>)
  # The kernels use Highway's headers, and not its library.
  target_include_directories(rlhost_simd SYSTEM INTERFACE $<TARGET_PROPERTY:hwy::hwy,INTERFACE_INCLUDE_DIRECTORIES>)
  target_link_libraries(rlhost_simd INTERFACE rlhost::sdk)
  set(mingw_gcc $<AND:$<PLATFORM_ID:Windows>,$<COMPILE_LANG_AND_ID:CXX,GNU>>)
  target_compile_options(rlhost_simd INTERFACE
    "$<${mingw_gcc}:-Wa$<COMMA>-muse-unaligned-vector-move;-DRLHOST_UNALIGNED_VECTOR_MOVES>")
endif()

include(cmake/RlhostPlugin.cmake)
