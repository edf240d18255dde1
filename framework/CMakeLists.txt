find_package(Boost 1.74 CONFIG REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(spdlog REQUIRED)
find_package(Threads REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

# Relative to the install prefix, without a suffix.
set(RLHOST_MPI_MODULE ${RLHOST_PLUGIN_DIRECTORY}/support/mpi)
add_subdirectory(mpi/module)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
list(FILTER sources EXCLUDE REGEX "^mpi/module/")
if(WIN32)
  list(FILTER sources EXCLUDE REGEX "^base/posix/")
else()
  list(FILTER sources EXCLUDE REGEX "^base/windows/")
endif()

add_library(rlhost_framework STATIC)
add_library(rlhost::framework ALIAS rlhost_framework)
target_compile_definitions(rlhost_framework PUBLIC RLHOST_VERSION="${PROJECT_VERSION}")
target_include_directories(rlhost_framework PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(rlhost_framework
  PUBLIC rlhost::sdk nlohmann_json::nlohmann_json
  PRIVATE Threads::Threads ${CMAKE_DL_LIBS})

# Compiles the remaining sources that match `pattern` as one translation unit, because most of the
# time goes to headers and their templates. Names in unnamed namespaces must therefore be unique.
function(add_unit name optimisation pattern)
  set(unit rlhost_framework_${name})
  set(matching ${sources})
  list(FILTER matching INCLUDE REGEX "${pattern}")
  list(REMOVE_ITEM sources ${matching})
  set(sources ${sources} PARENT_SCOPE)
  add_library(${unit} OBJECT ${matching})
  target_sources(rlhost_framework PRIVATE $<TARGET_OBJECTS:${unit}>)
  set_target_properties(${unit} PROPERTIES UNITY_BUILD ${RLHOST_UNITY} UNITY_BUILD_BATCH_SIZE 0)
  target_compile_options(${unit} PRIVATE $<$<CONFIG:Release>:${optimisation}>)
  target_include_directories(${unit} PRIVATE ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(${unit} PRIVATE rlhost::simd Boost::headers nlohmann_json::nlohmann_json)
  # spdlog and fmt are compiled in, so that the command runs where they are not installed.
  target_include_directories(${unit} SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR}
    $<TARGET_PROPERTY:spdlog::spdlog_header_only,INTERFACE_INCLUDE_DIRECTORIES>)
  target_compile_definitions(${unit} PRIVATE BOOST_DLL_USE_STD_FS FMT_HEADER_ONLY
    $<TARGET_PROPERTY:spdlog::spdlog_header_only,INTERFACE_COMPILE_DEFINITIONS>
    RLHOST_VERSION="${PROJECT_VERSION}"
    RLHOST_MPI_MODULE="${RLHOST_MPI_MODULE}"
    RLHOST_PLOTLY_FILE="${RLHOST_PLOTLY_FILE}"
    RLHOST_PLUGIN_DIRECTORY="${RLHOST_PLUGIN_DIRECTORY}")
endfunction()

# Only the loops over steps and table entries repay the compile time of -O3. These sources format
# messages with text(), because std::format would add its whole implementation to this unit.
add_unit(loops -O3
  "stepper|step_loop|batch_runner|simulator|agent_tables|experiment/curve|solving/(policy|state_list)")
if(WIN32)
  # This keeps the macros of windows.h out of the other sources.
  add_unit(system -O1 "^base/(windows/|platform|services)")
endif()
add_unit(main -O1 ".")

if(WIN32)
  # A program gets UTF-8 arguments and an 8 MB stack, and needs no DLL beside it.
  set(is_program $<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>)
  target_sources(rlhost_framework INTERFACE $<${is_program}:${CMAKE_CURRENT_SOURCE_DIR}/base/windows/program.rc>)
  target_link_options(rlhost_framework INTERFACE -static LINKER:--stack,8388608)
endif()
include(report/page.cmake)
rlhost_literals(format ${CMAKE_CURRENT_SOURCE_DIR}/manifest/format.json)
file(CONFIGURE OUTPUT format.inc CONTENT "@format@" @ONLY)
