# The package directory is an install prefix: the command goes into bin/ and the plugins under lib/.
# The extension module goes into lib/, because the framework locates the plugins relative to it.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m pybind11 --cmakedir
  OUTPUT_VARIABLE pybind11_DIR OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(pybind11 3.1 CONFIG REQUIRED)

Python_add_library(rlhost_python MODULE WITH_SOABI native/module.cpp native/gym_adapter.cpp)
set_target_properties(rlhost_python PROPERTIES
  OUTPUT_NAME _native
  CXX_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON)
target_compile_options(rlhost_python PRIVATE $<$<CONFIG:Release>:-O2>)
target_link_libraries(rlhost_python PRIVATE rlhost::framework pybind11::headers)
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  # Another module may load a different version of a library that the framework links statically.
  target_link_options(rlhost_python PRIVATE "LINKER:--exclude-libs,ALL")
elseif(MINGW)
  target_link_options(rlhost_python PRIVATE -static)
endif()
install(TARGETS rlhost_python DESTINATION lib COMPONENT python EXCLUDE_FROM_ALL)

# Assembles the same package in the build tree, for PYTHONPATH=build/python.
set(package ${PROJECT_BINARY_DIR}/python/rlhost)
add_custom_target(rlhost_python_package
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${package}
  COMMAND ${CMAKE_COMMAND} -E copy_directory ${CMAKE_CURRENT_SOURCE_DIR}/rlhost ${package}
  COMMAND ${CMAKE_COMMAND} -DCMAKE_INSTALL_PREFIX=${package} -DCOMPONENT=runtime -P cmake_install.cmake
  COMMAND ${CMAKE_COMMAND} -DCMAKE_INSTALL_PREFIX=${package} -DCOMPONENT=python -P cmake_install.cmake
  WORKING_DIRECTORY ${PROJECT_BINARY_DIR}
  DEPENDS rlhost rlhost_plugins rlhost_python)
