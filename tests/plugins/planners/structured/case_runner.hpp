// Runs every solve and check of one case.
#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "cases.hpp"
#include "planner_library.hpp"

namespace planner_tests::structured {

/// Trivially copyable, so that it can be in shared memory and outlive a crash.
struct CaseResult {
  std::array<char, 96> current_step{};  ///< The solve or reference computation in progress.
  bool converged = false;               ///< Of `auto`, optimising without a work limit.
  bool is_reference_unresolved = false;
  int evaluation_count = 0;
  int converged_evaluation_count = 0;
  int false_bound_count = 0;
  int range_violation_count = 0;
  int error_count = 0;  ///< Errors, crashes and timeouts.
  double work_per_outcome = 0;
  double solve_seconds = 0;
};

/// Prints and flushes one line, so that the output of concurrent processes does not interleave.
void print_line(const std::string& line);

/// Updates `result` as it goes. Prints each violation and an unconverged optimisation, and with
/// `is_verbose` every solve.
void run_case(const PlannerLibrary& library, const Case& test_case, bool is_verbose,
              CaseResult& result);

}  // namespace planner_tests::structured
