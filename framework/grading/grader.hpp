// Grades a run's learned tables against an exact reference solution from the default planner.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <tuple>
#include <vector>

#include "framework/experiment/job.hpp"
#include "framework/solving/solve.hpp"

namespace rlhost::framework {

/// The name of every statistic that grading may record.
inline constexpr std::array grade_names{"optimal_value",   "policy_value", "greedy_value",    "gap",
                                        "greedy_unending", "rms_error",    "action_rms_error"};

/// A member is NaN if its statistic does not apply.
struct Grade {
  double greedy_value = NAN;      ///< The exact start value of the final policy.
  double gap = NAN;               ///< The optimal value minus greedy_value.
  double improper = NAN;          ///< At discount 1, whether that policy is improper.
  double rms_error = NAN;         ///< Of the state values.
  double action_rms_error = NAN;  ///< Of the action values.
};

/// The exact solution of one model: the optimum or, for a prediction agent, its policy's values. A
/// `work_limit` of 0 is unlimited. A solve that fails or does not converge throws.
class Reference {
 public:
  Reference(const JobSpec& job, SharedModel model, std::int64_t work_limit);

  [[nodiscard]] const Solution& solution() const { return solution_; }
  [[nodiscard]] double get_start_value() const { return start_value_; }
  /// Sets the RMS errors, which need no solve. The tables must be indexed by this model.
  void grade_values(const StateTables& tables, Grade& grade) const;
  /// Sets the other members, for the [pair] or [stage][pair] probabilities of a final policy.
  void grade_policy(std::span<const double> policy, std::int64_t work_limit, Grade& grade) const;

 private:
  [[nodiscard]] double compute_rms_error(const std::vector<double>& estimates, bool per_pair) const;

  std::shared_ptr<const Agent> planner_;
  Solution solution_;
  double start_value_;
  std::vector<double> weights_;  // Per state; empty if the weights are uniform.
};

/// Jobs with equal keys share a Reference.
using ReferenceKey = std::tuple<const Agent*, const Policy*, bool, std::uint64_t>;
ReferenceKey make_reference_key(const JobSpec& job);

struct Grader {
  std::int64_t run_count = 0;  ///< The first runs are graded.
  /// For run 0's initial model. If the model varies, each run computes its own.
  std::shared_ptr<const Reference> reference;
  std::int64_t run_work_limit = 0;     ///< For each solve that grades a run; 0 is no limit.
  std::optional<std::string> crash{};  ///< Set if grading a run is known to crash the worker.
};

}  // namespace rlhost::framework
