# Debian has no MinGW builds of rlhost's dependencies, but only their headers are used. They are
# symlinked into one directory, separate from Linux's system headers, and a dependency provider
# resolves find_package to that directory.
include_guard(GLOBAL)

set(debian_headers ${CMAKE_BINARY_DIR}/debian-headers)
file(MAKE_DIRECTORY ${debian_headers})
foreach(entry boost CLI eigen3/Eigen fmt hwy nlohmann spdlog xxhash.h)
  cmake_path(GET entry FILENAME name)
  file(CREATE_LINK /usr/include/${entry} ${debian_headers}/${name} SYMBOLIC)
endforeach()
list(PREPEND CMAKE_INCLUDE_PATH ${debian_headers})

set(debian_target_Boost Boost::headers)
set(debian_target_CLI11 CLI11::CLI11)
set(debian_target_Eigen3 Eigen3::Eigen)
set(debian_target_hwy hwy::hwy)
set(debian_target_nlohmann_json nlohmann_json::nlohmann_json)
set(debian_target_spdlog spdlog::spdlog_header_only)
set(debian_definitions_spdlog SPDLOG_FMT_EXTERNAL)

macro(provide_debian_headers method package)
  if(DEFINED debian_target_${package})
    if(NOT TARGET ${debian_target_${package}})
      add_library(${debian_target_${package}} INTERFACE IMPORTED GLOBAL)
      target_include_directories(${debian_target_${package}} INTERFACE ${debian_headers})
      target_compile_definitions(${debian_target_${package}} INTERFACE ${debian_definitions_${package}})
    endif()
    set(${package}_FOUND TRUE)
  endif()
endmacro()
cmake_language(SET_DEPENDENCY_PROVIDER provide_debian_headers SUPPORTED_METHODS FIND_PACKAGE)
