find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(rlhost ${sources})
target_compile_definitions(rlhost PRIVATE RLHOST_VERSION="${PROJECT_VERSION}")
target_compile_options(rlhost PRIVATE $<$<CONFIG:Release>:-O1>)
target_link_libraries(rlhost PRIVATE rlhost::framework CLI11::CLI11)
set_target_properties(rlhost PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
