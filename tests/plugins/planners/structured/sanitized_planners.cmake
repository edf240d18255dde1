# Compiles the planners a second time with AddressSanitizer and UndefinedBehaviorSanitizer, and runs
# the structured families on that library.
set(sanitizer_options -fsanitize=address,undefined -fno-sanitize-recover=all)

# An imported target that agents_planners links is visible only in directories that find it.
find_package(Boost CONFIG QUIET)
find_package(Eigen3 CONFIG QUIET)

get_target_property(planner_sources agents_planners SOURCES)
get_target_property(planner_directory agents_planners SOURCE_DIR)
add_library(sanitized_planners MODULE)
foreach(source IN LISTS planner_sources)
  cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${planner_directory})
  target_sources(sanitized_planners PRIVATE ${source})
endforeach()
foreach(property LINK_LIBRARIES INCLUDE_DIRECTORIES COMPILE_DEFINITIONS COMPILE_OPTIONS
    CXX_VISIBILITY_PRESET VISIBILITY_INLINES_HIDDEN UNITY_BUILD UNITY_BUILD_BATCH_SIZE)
  get_target_property(value agents_planners ${property})
  if(NOT value MATCHES "-NOTFOUND$")
    set_property(TARGET sanitized_planners PROPERTY ${property} "${value}")
  endif()
endforeach()
# The first compilation reports the warnings; instrumentation adds only false ones.
target_compile_options(sanitized_planners PRIVATE
  ${sanitizer_options} -O1 -g1 -w -UNDEBUG -D_GLIBCXX_ASSERTIONS)

# AddressSanitizer's runtime must be linked into the program. The reference is not instrumented.
add_executable(planner_stress_sanitized stress_main.cpp)
target_link_libraries(planner_stress_sanitized PRIVATE planner_families)
add_dependencies(planner_stress_sanitized sanitized_planners)

foreach(target sanitized_planners planner_stress_sanitized)
  target_link_options(${target} PRIVATE ${sanitizer_options})
  # Without a second compile command, clang-tidy checks each source once.
  set_target_properties(${target} PROPERTIES PREFIX "" EXPORT_COMPILE_COMMANDS OFF
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endforeach()

add_test(NAME planner_families_sanitized
  COMMAND planner_stress_sanitized $<TARGET_FILE:sanitized_planners> 0 ${case_count})
# These halve the run time. A case that is replayed without them also shows allocation stacks.
set_tests_properties(planner_families_sanitized PROPERTIES
  ENVIRONMENT ASAN_OPTIONS=detect_stack_use_after_return=0:malloc_context_size=0)
