# rlhost_add_grouped_plugin(<target> <source> <group>)
#
# Builds the same library as rlhost_add_plugin, but compiles <source> in one translation unit with
# the other sources of the object library <group>. The SDK is header-only, so this parses,
# instantiates and optimises it once per group instead of once per plugin.
#
# Each source's entry point gets a unique name. The library consists of a stub that calls that
# function, and of the sections of the group's object file that are reachable from it.
function(rlhost_add_grouped_plugin target source group)
  if(NOT TARGET ${group})
    add_library(${group} OBJECT)
    target_link_libraries(${group} PRIVATE rlhost::sdk)
    target_compile_options(${group} PRIVATE -ffunction-sections -fdata-sections)
    set_target_properties(${group} PROPERTIES
      UNITY_BUILD ON
      UNITY_BUILD_BATCH_SIZE 0
      CXX_VISIBILITY_PRESET hidden
      VISIBILITY_INLINES_HIDDEN ON)
  endif()

  cmake_path(ABSOLUTE_PATH source)
  file(CONFIGURE OUTPUT renamed_entry.cpp @ONLY CONTENT [[
#include <rlhost/abi.h>
#define rlhost_plugin_entry rlhost_entry_@target@
#include "@source@"
#undef rlhost_plugin_entry
]])
  target_sources(${group} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/renamed_entry.cpp)

  file(CONFIGURE OUTPUT entry_stub.cpp @ONLY CONTENT [[
#include <rlhost/abi.h>
extern "C" const rlhost_plugin* rlhost_entry_@target@();
extern "C" const rlhost_plugin* rlhost_plugin_entry() { return rlhost_entry_@target@(); }
]])
  rlhost_add_plugin(${target} ${CMAKE_CURRENT_BINARY_DIR}/entry_stub.cpp)
  target_link_libraries(${target} PRIVATE ${group})
  target_link_options(${target} PRIVATE LINKER:--gc-sections)
endfunction()
