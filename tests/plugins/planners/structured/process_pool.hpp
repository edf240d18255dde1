// Runs each case in a child process, so that a crash or a hang affects no other case.
#pragma once

#include <cstdint>
#include <string>

#include "planner_library.hpp"
#include "summary.hpp"

namespace planner_tests::structured {

struct RunOptions {
  std::int64_t first_index = 0;
  std::int64_t case_count = 0;  ///< The length of the index range, before filtering.
  std::string family{};         ///< Empty selects every family.
  bool is_verbose = false;
  int process_count = 0;     ///< 0 uses every core.
  int timeout_seconds = 60;  ///< CPU time for one case, the reference included.
};

/// Prints a line for each crash and timeout, in addition to the output of run_case.
Summary run_cases(const PlannerLibrary& library, const RunOptions& options);

}  // namespace planner_tests::structured
