# It is best to climb all five rungs, which is worth 5 × 0.9^5.
add_test(NAME value COMMAND rlhost::rlhost solve starter --plugin $<TARGET_FILE:plugin>)
set_tests_properties(value PROPERTIES PASS_REGULAR_EXPRESSION "start value +2\\.95245\n")
