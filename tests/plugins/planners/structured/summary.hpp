// Totals by family and criterion, and the conditions that a run must meet.
#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "case_runner.hpp"

namespace planner_tests::structured {

class Summary {
 public:
  void add_case(const Case& test_case, const CaseResult& result);

  /// A Markdown table.
  [[nodiscard]] std::string format_table() const;

  /// Empty if there is no error, false bound or value out of range, every case that must converge
  /// does, and at least 99.5% of the others do.
  [[nodiscard]] std::vector<std::string> get_failures() const;

 private:
  struct Totals {
    void add_case(const Case& test_case, const CaseResult& result);
    [[nodiscard]] std::string format_row(std::string_view family, std::string_view criterion) const;

    int case_count = 0, converged_count = 0;
    int false_bound_count = 0, range_violation_count = 0, error_count = 0;  ///< Of cases.
    int evaluation_count = 0, converged_evaluation_count = 0, unresolved_count = 0;
    double max_work_per_outcome = 0, max_solve_seconds = 0;
    std::int64_t slowest_index = 0;
  };

  std::map<std::pair<std::string_view, CriterionKind>, Totals> groups_;
  Totals all_cases_, required_cases_, other_cases_;
};

}  // namespace planner_tests::structured
