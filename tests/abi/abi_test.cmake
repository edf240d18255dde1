set(abi_source_directory ${CMAKE_CURRENT_LIST_DIR})
set(plugin_output_directory ${PROJECT_BINARY_DIR}/test_plugins/abi)
foreach(plugin portable resized)
  rlhost_add_plugin(test_plugin_${plugin} ${abi_source_directory}/${plugin}.cpp OUTPUT_NAME ${plugin})
  set_target_properties(test_plugin_${plugin} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${plugin_output_directory})
  add_dependencies(${name} test_plugin_${plugin})
endforeach()
target_link_libraries(test_plugin_resized PRIVATE ${CMAKE_DL_LIBS})
target_compile_definitions(${name} PRIVATE RLHOST_NM="${CMAKE_NM}")

find_program(RLHOST_CLANG NAMES clang-22 clang)
find_program(RLHOST_CLANGXX NAMES clang++-22 clang++)
execute_process(COMMAND ${RLHOST_CLANGXX} -stdlib=libc++ -print-file-name=libc++.a
  OUTPUT_VARIABLE libcxx OUTPUT_STRIP_TRAILING_WHITESPACE)
if(IS_ABSOLUTE "${libcxx}")
  include(ExternalProject)
  ExternalProject_Add(test_plugins_clang
    SOURCE_DIR ${abi_source_directory}/clang
    CMAKE_ARGS --log-level=WARNING -DCMAKE_BUILD_TYPE=Release
      -DCMAKE_C_COMPILER=${RLHOST_CLANG} -DCMAKE_CXX_COMPILER=${RLHOST_CLANGXX}
      -DCMAKE_CXX_FLAGS=-stdlib=libc++ -DCMAKE_LIBRARY_OUTPUT_DIRECTORY=${plugin_output_directory}/clang
    BUILD_ALWAYS ON
    INSTALL_COMMAND "")
  add_dependencies(${name} test_plugins_clang)
  target_compile_definitions(${name} PRIVATE RLHOST_HAS_CLANG)
endif()
