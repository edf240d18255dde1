#include "framework/grading/budget.hpp"

#include <algorithm>
#include <set>

#include "framework/base/services.hpp"
#include "framework/grading/grader.hpp"

namespace rlhost::framework {
namespace {

constexpr double grading_time_fraction = 0.05;
constexpr double time_per_model_byte = 5;
constexpr double time_per_work_unit = 2;
/// The work that even the smallest study may spend: about 0.5 s.
constexpr double base_work = 2.5e8;
/// Upper estimates for policy iteration on a structured model.
constexpr double work_per_solve = 1e5;
constexpr double work_per_outcome = 3000;

double estimate_learning_time(const JobSpec& job) {
  return static_cast<double>(job.run_count) * static_cast<double>(job.budget.count) *
         (job.budget.counts_episodes ? 12 : 2);
}

/// Returns the size of a model that costs as much time and memory as a finite-horizon solution.
double estimate_stage_bytes(const JobSpec& job, const Model& model) {
  return static_cast<double>(job.problem().criterion.horizon) *
         static_cast<double>(std::max(model.outcomes(), 12 * model.states));
}

double estimate_run_grading_time(const JobSpec& job, const Model& model) {
  const auto states = static_cast<double>(model.states);
  const auto outcomes = static_cast<double>(model.outcomes());
  // The fill-in of Gaussian elimination is capped, as larger models use other methods.
  double time = 3000 + std::min(100 + states, 1500.0) * states + 15 * outcomes;
  time += time_per_model_byte * estimate_stage_bytes(job, model);
  if (job.environment().varies()) time += 500 * states + 150 * outcomes;
  return time;
}

}  // namespace

GradingBudget::GradingBudget(const std::vector<JobSpec>& jobs)
    : job_count_(static_cast<double>(jobs.size())) {
  std::set<const Environment*> environments;
  std::set<ReferenceKey> references;
  double learning_time = 0;
  for (const JobSpec& job : jobs) {
    environments.insert(&job.environment());
    if (job.grading.planner != nullptr) references.insert(make_reference_key(job));
    learning_time += estimate_learning_time(job);
  }
  const double grading_time = grading_time_fraction * learning_time;
  work_per_reference_ = (base_work + grading_time / time_per_work_unit) /
                        std::max(static_cast<double>(references.size()), 1.0);
  max_model_bytes_ = static_cast<std::int64_t>(std::min(
      (1.2e8 + grading_time) / static_cast<double>(environments.size()) / time_per_model_byte,
      static_cast<double>(get_host_services().memory_limit) / 4));
}

bool GradingBudget::covers_model(const JobSpec& job, const Model& model) const {
  return 12 * model.outcomes() <= max_model_bytes_ &&
         estimate_stage_bytes(job, model) <= static_cast<double>(max_model_bytes_);
}

std::int64_t GradingBudget::compute_run_count(const JobSpec& job, const Model& model) const {
  const double time_per_run = estimate_run_grading_time(job, model);
  const double learning_time = estimate_learning_time(job);
  // Further runs add little precision, so they get a smaller fraction of the time.
  constexpr double sufficient_run_count = 2000;
  const double run_count =
      std::min((8e7 / job_count_ + grading_time_fraction * learning_time) / time_per_run,
               std::max(sufficient_run_count, 0.02 * learning_time / time_per_run));
  return static_cast<std::int64_t>(std::clamp(run_count, 1.0, static_cast<double>(job.run_count)));
}

std::int64_t GradingBudget::compute_reference_work_limit(const JobSpec& job,
                                                         const Model& model) const {
  // A long sweep leaves little work per reference, which must not exclude typical models.
  const double typical_work = 10 * (work_per_solve + estimate_stage_bytes(job, model)) +
                              work_per_outcome * static_cast<double>(model.outcomes());
  return to_work_limit(std::max(work_per_reference_, std::min(typical_work, base_work)));
}

std::int64_t GradingBudget::compute_run_work_limit(const JobSpec& job, const Model& model) const {
  // The run count assumes a typical evaluation, and a hard policy takes many times as long.
  constexpr double margin = 20;
  double typical_work =
      work_per_solve + margin * estimate_run_grading_time(job, model) / time_per_work_unit;
  if (job.environment().varies())
    typical_work += work_per_outcome * static_cast<double>(model.outcomes());
  const double job_work = base_work / job_count_ +
                          grading_time_fraction * estimate_learning_time(job) / time_per_work_unit;
  return to_work_limit(
      std::max(typical_work, job_work / static_cast<double>(compute_run_count(job, model))));
}

}  // namespace rlhost::framework
