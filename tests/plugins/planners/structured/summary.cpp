#include "summary.hpp"

#include <algorithm>
#include <format>

namespace planner_tests::structured {

void Summary::Totals::add_case(const Case& test_case, const CaseResult& result) {
  ++case_count;
  converged_count += result.converged ? 1 : 0;
  false_bound_count += result.false_bound_count > 0 ? 1 : 0;
  range_violation_count += result.range_violation_count > 0 ? 1 : 0;
  error_count += result.error_count > 0 ? 1 : 0;
  evaluation_count += result.evaluation_count;
  converged_evaluation_count += result.converged_evaluation_count;
  unresolved_count += result.is_reference_unresolved ? 1 : 0;
  max_work_per_outcome = std::max(max_work_per_outcome, result.work_per_outcome);
  if (result.solve_seconds >= max_solve_seconds) {
    max_solve_seconds = result.solve_seconds;
    slowest_index = test_case.index;
  }
}

std::string Summary::Totals::format_row(std::string_view family, std::string_view criterion) const {
  return std::format(
      "| {:14} | {:10} | {:5} | {:9} | {:11} | {:12} | {:6} | {:>15} | {:10} | {:12.0f} | {:10.3f} "
      "| {:12} |\n",
      family, criterion, case_count, converged_count, false_bound_count, range_violation_count,
      error_count, std::format("{}/{}", converged_evaluation_count, evaluation_count),
      unresolved_count, max_work_per_outcome, max_solve_seconds, slowest_index);
}

void Summary::add_case(const Case& test_case, const CaseResult& result) {
  groups_[{test_case.family, test_case.criterion_kind}].add_case(test_case, result);
  all_cases_.add_case(test_case, result);
  (test_case.must_converge ? required_cases_ : other_cases_).add_case(test_case, result);
}

std::string Summary::format_table() const {
  std::string table =
      "| Family         | Criterion  | Cases | Converged | False bound | Out of range | Errors "
      "| Eval. converged | Unresolved | Work/outcome | Slowest, s | Slowest case |\n"
      "| --- | --- | --- | --- | --- | --- | --- | --- | --- | --- | --- | --- |\n";
  for (const auto& [key, totals] : groups_) {
    table += totals.format_row(key.first, criterion_names[static_cast<int>(key.second)]);
  }
  return table + all_cases_.format_row("all", "all");
}

std::vector<std::string> Summary::get_failures() const {
  std::vector<std::string> failures;
  const auto require_at_most = [&](int count, int max_count, std::string_view description) {
    if (count <= max_count) return;
    failures.push_back(std::format("{}: {}, expected at most {}", description, count, max_count));
  };
  if (all_cases_.case_count == 0) failures.emplace_back("no case was selected");
  require_at_most(all_cases_.error_count, 0, "cases with an error, crash or timeout");
  require_at_most(all_cases_.false_bound_count, 0, "cases with a false bound");
  require_at_most(all_cases_.range_violation_count, 0, "cases with a value out of range");
  require_at_most(required_cases_.case_count - required_cases_.converged_count, 0,
                  "unconverged lakes and corridors");
  require_at_most(other_cases_.case_count - other_cases_.converged_count,
                  other_cases_.case_count / 200, "unconverged cases of the other families");
  return failures;
}

}  // namespace planner_tests::structured
