# Install rules and archives. The executable finds its files relative to its own path, so the
# directory names are fixed. The build tree has the same layout, and is a valid find_package prefix.
#
# Components: runtime (the executable and its files), sdk, manual and, if it is built, mpi.

include(CMakePackageConfigHelpers)
set(package_directory lib/cmake/rlhost)

install(TARGETS rlhost EXPORT command DESTINATION bin COMPONENT runtime)
install(FILES ${PROJECT_BINARY_DIR}/${RLHOST_PLOTLY_FILE} cmake/NOTICES.txt DESTINATION share/rlhost
  COMPONENT runtime)
install(DIRECTORY manifests DESTINATION share/rlhost COMPONENT runtime)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/manifests ${PROJECT_BINARY_DIR}/share/rlhost/manifests SYMBOLIC
  RESULT ignored)

# The manual and the files that it links to.
install(DIRECTORY docs sdk DESTINATION share/rlhost COMPONENT manual)
foreach(file README.md CHANGELOG.md environment.yml tests/README.md tests/test_plugins/plain_c.c)
  cmake_path(GET file PARENT_PATH directory)
  install(FILES ${file} DESTINATION share/rlhost/${directory} COMPONENT manual)
endforeach()

install(DIRECTORY sdk/include/ sdk/simd/include/ DESTINATION include COMPONENT sdk)
foreach(library sdk simd)
  set_target_properties(rlhost_${library} PROPERTIES EXPORT_NAME ${library})
  install(TARGETS rlhost_${library} EXPORT ${library} INCLUDES DESTINATION include)
endforeach()

set(exports sdk simd command)
set(components sdk sdk runtime)
foreach(export component IN ZIP_LISTS exports components)
  install(EXPORT ${export} NAMESPACE rlhost:: FILE rlhost-${export}.cmake DESTINATION ${package_directory}
    COMPONENT ${component})
  export(EXPORT ${export} NAMESPACE rlhost:: FILE ${package_directory}/rlhost-${export}.cmake)
endforeach()

file(GLOB package_files CONFIGURE_DEPENDS cmake/rlhost-config.cmake sdk/cmake/*)
foreach(file IN LISTS package_files)
  cmake_path(GET file FILENAME name)
  configure_file(${file} ${package_directory}/${name} COPYONLY)
endforeach()
set(version_file ${PROJECT_BINARY_DIR}/${package_directory}/rlhost-config-version.cmake)
write_basic_package_version_file(${version_file} COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)
install(FILES ${package_files} ${version_file} DESTINATION ${package_directory} COMPONENT sdk)

set(CPACK_GENERATOR TGZ)
if(WIN32)
  set(CPACK_GENERATOR ZIP)
endif()
string(TOLOWER ${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR} CPACK_SYSTEM_NAME)
set(CPACK_STRIP_FILES ON)
include(CPack)
