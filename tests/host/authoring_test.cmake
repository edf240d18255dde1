add_dependencies(${name} rlhost rlhost_plugins test_plugin_toys)

# The first Python on the PATH may not be the one with the jsonschema module.
function(rlhost_has_jsonschema result python)
  execute_process(COMMAND ${python} -c "import jsonschema" RESULT_VARIABLE failed ERROR_QUIET)
  if(failed)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()
find_program(RLHOST_SCHEMA_PYTHON python3 VALIDATOR rlhost_has_jsonschema)
find_program(RLHOST_GCC g++)
find_program(RLHOST_CLANGXX NAMES clang++-22 clang++)

target_compile_definitions(${name} PRIVATE
  RLHOST_SCHEMA_PYTHON="${RLHOST_SCHEMA_PYTHON}"
  RLHOST_GCC="${RLHOST_GCC}"
  RLHOST_CLANG="${RLHOST_CLANGXX}"
  RLHOST_HIGHWAY="$<TARGET_PROPERTY:hwy::hwy,INTERFACE_INCLUDE_DIRECTORIES>")
