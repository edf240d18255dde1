#include "case_runner.hpp"

#include <cmath>
#include <cstdio>
#include <ctime>
#include <exception>
#include <format>

#include <rlhost/random.hpp>

#include "checker.hpp"

namespace planner_tests::structured {
namespace {

class CaseRunner {
 public:
  CaseRunner(const PlannerLibrary& library, const Case& test_case, bool is_verbose,
             CaseResult& result)
      : library_(library),
        case_(test_case),
        is_verbose_(is_verbose),
        result_(result),
        model_(test_case.rules, test_case.encoding),
        random_(rlhost::Random::seeded(test_case.checker_seed)) {}

  void run_checks() {
    const std::clock_t start_time = std::clock();
    const ReferenceValues optimum = check_optimisation();
    check_evaluation("uniform policy", PolicyTable(model_.pairs(), 1.0 / case_.rules.action_count));
    std::vector<std::int32_t> actions(model_.states);
    for (std::int32_t& action : actions) action = random_.below(case_.rules.action_count);
    check_evaluation("random policy", tabulate_actions(model_, actions));
    if (case_.checks_early_stops) check_early_stops(optimum);
    if (is_verbose_) {
      const double seconds = static_cast<double>(std::clock() - start_time) / CLOCKS_PER_SEC;
      print_line(std::format("  case {}: reference_seconds={:.4f}", case_.index,
                             seconds - planner_seconds_));
    }
  }

 private:
  /// Returns the optimum.
  ReferenceValues check_optimisation() {
    const PlannerResult solved = run_solve("auto", {});
    result_.converged = solved.converged;
    result_.work_per_outcome = static_cast<double>(solved.work) / model_.outcomes();
    result_.solve_seconds = solved.cpu_seconds;
    if (!solved.converged) print_finding("UNCONVERGED", solved);
    const bool has_illegal_action = check_actions(model_, solved).has_value();
    ReferenceValues optimum = compute_optimum(
        model_, case_.criterion,
        has_illegal_action ? std::vector<std::int32_t>(model_.states) : solved.actions);
    result_.is_reference_unresolved = !optimum.is_resolved;
    if (!optimum.is_resolved && is_verbose_) print_finding("UNRESOLVED REFERENCE", solved);
    check_optimal_solution(solved, optimum);
    return optimum;
  }

  void check_evaluation(const std::string& name, const PolicyTable& policy) {
    const PlannerResult solved = run_solve("auto, " + name, {.policy = policy});
    ++result_.evaluation_count;
    result_.converged_evaluation_count += solved.converged ? 1 : 0;
    check_values(solved, evaluate_policy(model_, case_.criterion, policy));
  }

  void check_early_stops(const ReferenceValues& optimum) {
    for (const char* planner :
         {"value_iteration", "modified_policy_iteration", "policy_iteration"}) {
      const std::int64_t limit = std::int64_t{1} << random_.below(6);
      check_optimal_solution(run_solve(std::format("{}, max_iterations={}", planner, limit),
                                       {.planner = planner, .max_iterations = limit}),
                             optimum);
    }
    // From less than one sweep to a thousand, so that different phases are interrupted.
    for (const double min_sweep_count : {0.1, 10.0}) {
      const double sweep_count = min_sweep_count * std::pow(100, random_.uniform());
      const auto limit = 1 + static_cast<std::int64_t>(sweep_count * model_.outcomes());
      check_optimal_solution(
          run_solve(std::format("auto, work_limit={}", limit), {.work_limit = limit}), optimum);
    }
  }

  void check_optimal_solution(const PlannerResult& solved, const ReferenceValues& optimum) {
    check_values(solved, optimum);
    record_violation("FALSE BOUND on the reported policy", solved,
                     check_policy(model_, case_.criterion, solved), result_.false_bound_count);
  }

  void check_values(const PlannerResult& solved, const ReferenceValues& expected) {
    record_violation("FALSE BOUND", solved, check_bound(solved, expected),
                     result_.false_bound_count);
    // The iterates of a textbook method are defined by its initial values, and may be out of range.
    if (!solve_name_.starts_with("auto")) return;
    record_violation("OUT OF RANGE", solved, check_range(model_, case_.criterion, solved),
                     result_.range_violation_count);
  }

  PlannerResult run_solve(const std::string& name, const SolveOptions& options) {
    solve_name_ = name;
    set_current_step(name);
    if (is_verbose_) print_line(std::format("SOLVING {}: {}", format_case(case_), name));
    PlannerResult solved = library_.solve(model_, case_.criterion, options);
    planner_seconds_ += solved.cpu_seconds;
    if (is_verbose_) {
      print_line(std::format(
          "  case {}: states={} outcomes={} converged={} bound={:.3g} method=\"{}\" work={} "
          "seconds={:.4f}",
          case_.index, model_.states, model_.outcomes(), solved.converged, solved.error_bound,
          solved.method, solved.work, solved.cpu_seconds));
    }
    set_current_step("the reference for " + name);
    return solved;
  }

  void set_current_step(const std::string& step) {
    std::snprintf(result_.current_step.data(), result_.current_step.size(), "%s", step.c_str());
  }

  void record_violation(std::string_view label, const PlannerResult& solved,
                        const Violation& violation, int& count) const {
    if (!violation) return;
    ++count;
    print_finding(label, solved, ": " + *violation);
  }

  void print_finding(std::string_view label, const PlannerResult& solved,
                     const std::string& detail = "") const {
    print_line(std::format("{} {}: {}: bound={:.3g} method=\"{}\"{}", label, format_case(case_),
                           solve_name_, solved.error_bound, solved.method, detail));
  }

  const PlannerLibrary& library_;
  const Case& case_;
  bool is_verbose_;
  CaseResult& result_;
  CompiledModel model_;
  rlhost::Random random_;
  std::string solve_name_;
  double planner_seconds_ = 0;
};

}  // namespace

void print_line(const std::string& line) {
  std::fputs((line + '\n').c_str(), stdout);
  std::fflush(stdout);
}

void run_case(const PlannerLibrary& library, const Case& test_case, bool is_verbose,
              CaseResult& result) {
  try {
    CaseRunner(library, test_case, is_verbose, result).run_checks();
  } catch (const std::exception& error) {
    ++result.error_count;
    print_line(std::format("ERROR {}: {}: {}", format_case(test_case), result.current_step.data(),
                           error.what()));
  }
}

}  // namespace planner_tests::structured
