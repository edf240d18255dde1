# find_package(rlhost) defines:
#   rlhost::sdk        the headers that a plugin includes
#   rlhost::simd       the lane kernels, if Highway is found
#   rlhost::rlhost     the command, if the runtime is installed
#   rlhost_add_plugin  the function that builds a plugin

include(${CMAKE_CURRENT_LIST_DIR}/rlhost-sdk.cmake)
find_package(hwy CONFIG QUIET)
if(hwy_FOUND)
  include(${CMAKE_CURRENT_LIST_DIR}/rlhost-simd.cmake)
endif()
include(${CMAKE_CURRENT_LIST_DIR}/rlhost-command.cmake OPTIONAL)
include(${CMAKE_CURRENT_LIST_DIR}/RlhostPlugin.cmake)
