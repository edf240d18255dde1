# The module is built if MPI is found. -DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON leaves it out.
set(MPI_CXX_SKIP_MPICXX ON)
if(NOT WIN32)
  find_package(MPI QUIET COMPONENTS CXX)
endif()
if(NOT MPI_FOUND)
  return()
endif()

add_library(rlhost_mpi MODULE module.cpp)
target_include_directories(rlhost_mpi PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(rlhost_mpi PRIVATE MPI::MPI_CXX)
cmake_path(GET RLHOST_MPI_MODULE PARENT_PATH directory)
cmake_path(GET RLHOST_MPI_MODULE FILENAME name)
set_target_properties(rlhost_mpi PROPERTIES
  PREFIX ""
  OUTPUT_NAME ${name}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${directory}
  INSTALL_RPATH_USE_LINK_PATH ON)
add_dependencies(rlhost_plugins rlhost_mpi)
install(TARGETS rlhost_mpi LIBRARY DESTINATION ${directory} COMPONENT mpi)
