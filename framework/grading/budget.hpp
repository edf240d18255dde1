// The cost limits of default grading. Times are in nanoseconds, estimated from the job specs for
// the fastest learner, and never measured. Work is in the unit of rlhost_plan_request.
#pragma once

#include <cstdint>
#include <vector>

#include "framework/experiment/job.hpp"

namespace rlhost::framework {

class GradingBudget {
 public:
  explicit GradingBudget(const std::vector<JobSpec>& jobs);

  [[nodiscard]] std::int64_t get_max_model_bytes() const { return max_model_bytes_; }
  [[nodiscard]] bool covers_model(const JobSpec& job, const Model& model) const;
  /// Returns how many of the job's first runs are graded, which is at least 1.
  [[nodiscard]] std::int64_t compute_run_count(const JobSpec& job, const Model& model) const;
  /// Returns the limit for the reference solve, which precedes the runs.
  [[nodiscard]] std::int64_t compute_reference_work_limit(const JobSpec& job,
                                                          const Model& model) const;
  /// Returns the limit for each solve that grades a run. It is the same for all runs, so no grade
  /// depends on their order, and its product with the run count bounds the job's total.
  [[nodiscard]] std::int64_t compute_run_work_limit(const JobSpec& job, const Model& model) const;

 private:
  double job_count_;
  double work_per_reference_;
  std::int64_t max_model_bytes_;
};

}  // namespace rlhost::framework
