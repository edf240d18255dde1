# The shortest path along the cliff takes 13 steps, and every run's greedy policy should find it.
add_test(NAME learns COMMAND rlhost::rlhost run ${PROJECT_SOURCE_DIR}/starter.json --json
  --plugin $<TARGET_FILE:plugin> --set plugins=[] --out learned --force)
set_tests_properties(learns PROPERTIES PASS_REGULAR_EXPRESSION "\"greedy_value\": -13(\\.0)?,")
