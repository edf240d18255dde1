# rlhost_add_plugin(<target> <source>... [OUTPUT_NAME <name>])
#
# Builds a plugin library, <name>.so or <name>.dll, that exports its entry point and nothing else.
function(rlhost_add_plugin target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" OUTPUT_NAME "")
  add_library(${target} MODULE ${arg_UNPARSED_ARGUMENTS})
  target_link_libraries(${target} PRIVATE rlhost::sdk)
  set_target_properties(${target} PROPERTIES
    PREFIX ""
    C_VISIBILITY_PRESET hidden
    CXX_VISIBILITY_PRESET hidden
    VISIBILITY_INLINES_HIDDEN ON)
  if(arg_OUTPUT_NAME)
    set_target_properties(${target} PROPERTIES OUTPUT_NAME ${arg_OUTPUT_NAME})
  endif()
  if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
    # Hidden visibility alone leaves the standard library's templates exported.
    target_link_options(${target} PRIVATE
      "LINKER:--version-script=${CMAKE_CURRENT_FUNCTION_LIST_DIR}/plugin.map")
    # A shared libc++ would bind some of its names to the host's libstdc++, which breaks exceptions.
    if("c++" IN_LIST CMAKE_CXX_IMPLICIT_LINK_LIBRARIES)
      target_link_options(${target} PRIVATE $<$<LINK_LANGUAGE:CXX>:-static-libstdc++>)
    endif()
    # A sanitizer's runtime is resolved by the host.
    if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
      target_link_options(${target} PRIVATE "LINKER:-z,defs")
    endif()
  elseif(MINGW)
    # Linking the compiler's runtime statically leaves the plugin with no DLL dependency.
    target_link_options(${target} PRIVATE -static)
  endif()
endfunction()
