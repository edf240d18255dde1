# planners/, and each directory under environments/ and agents/, is a family and builds one library.

# rlhost_add_family(<source>... [KIND <environments|agents>] [UNITY_GROUP <group>] [LINK <library>...])
# The library is named <kind>_<directory>. The default kind is the parent directory's name.
# A family with one source shares a translation unit with its group, which is its kind by default.
function(rlhost_add_family)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "KIND;UNITY_GROUP" LINK)
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME family)
  if(NOT arg_KIND)
    cmake_path(GET CMAKE_CURRENT_SOURCE_DIR PARENT_PATH parent_directory)
    cmake_path(GET parent_directory FILENAME arg_KIND)
  endif()
  if(NOT arg_UNITY_GROUP)
    set(arg_UNITY_GROUP ${arg_KIND})
  endif()
  set(target ${arg_KIND}_${family})
  list(LENGTH arg_UNPARSED_ARGUMENTS source_count)

  if(RLHOST_UNITY AND RLHOST_UNITY_PLUGINS AND LINUX AND source_count EQUAL 1)
    rlhost_add_grouped_plugin(${target} ${arg_UNPARSED_ARGUMENTS} unity_${arg_UNITY_GROUP})
    target_link_libraries(unity_${arg_UNITY_GROUP} PRIVATE ${arg_LINK})
  else()
    rlhost_add_plugin(${target} ${arg_UNPARSED_ARGUMENTS})
    target_link_libraries(${target} PRIVATE ${arg_LINK})
  endif()
  set_target_properties(${target} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${RLHOST_PLUGIN_DIRECTORY})
  install(TARGETS ${target} DESTINATION ${RLHOST_PLUGIN_DIRECTORY} COMPONENT runtime)
  add_dependencies(rlhost_plugins ${target})
endfunction()

include(${PROJECT_SOURCE_DIR}/cmake/plugin-groups.cmake)
file(GLOB family_files CONFIGURE_DEPENDS environments/*/CMakeLists.txt agents/*/CMakeLists.txt)
foreach(family_file IN LISTS family_files)
  cmake_path(GET family_file PARENT_PATH family_directory)
  add_subdirectory(${family_directory})
endforeach()
add_subdirectory(planners)
