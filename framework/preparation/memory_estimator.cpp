#include "framework/preparation/memory_estimator.hpp"

#include <algorithm>
#include <cmath>
#include <format>
#include <functional>

#include "framework/base/services.hpp"
#include "framework/experiment/curve.hpp"
#include "framework/rollout/block.hpp"

namespace rlhost::framework {
namespace {

double to_real(std::int64_t count) { return static_cast<double>(count); }

double count_stages(const JobSpec& job) {
  return to_real(std::max<std::int64_t>(job.problem().criterion.horizon, 1));
}

double count_metrics(const JobSpec& job) {
  return to_real(detail::get_list_length(job.problem().spaces().description().metrics));
}

/// Returns the total point count of the curves that every run contributes to.
double count_curve_points(const JobSpec& job) {
  if (job.budget.count == 0) return 0;
  const double curves = (job.problem().has_episodes() ? 3 : 1) + count_metrics(job);
  constexpr double grade_count = 5;
  constexpr double test_count = 4;
  const double test_points = job.evaluation ? to_real(std::ssize(job.evaluation->times)) : 0;
  return curves * to_real(Bins(job.budget.count).count) +
         grade_count * to_real(std::ssize(job.grading.times)) +
         (test_count + count_metrics(job)) * test_points;
}

double count_block_runs(const JobSpec& job) {
  return get_block_count(job) == 0 ? 0 : to_real(get_block_size(job));
}

double count_outcomes(const Model& list) {
  return list.first_outcome == nullptr ? 0 : to_real(list.outcomes());
}

double estimate_model_bytes(const Model& list) {
  return 24 * to_real(list.states) + 20 * to_real(list.pairs()) + 12 * count_outcomes(list);
}

double estimate_solution_bytes(const JobSpec& job, const Model& model) {
  return (8 + 12 * count_stages(job)) * to_real(model.states) + 9 * to_real(model.pairs());
}

}  // namespace

void MemoryEstimator::add_job(const JobSpec& job, const Model* list, bool graded) {
  add_results(job);

  const double run_bytes = to_real(job.agent->bytes_per_run());
  double block =
      std::min(count_block_runs(job) * run_bytes, std::max(to_real(max_batch_bytes), run_bytes)) +
      (8 * count_block_runs(job) + 32) * count_curve_points(job);
  if (list != nullptr) {
    add_model(job, *list);
    block += job.agent->is_learner() ? add_tables(job, *list, graded) : add_solution(job, *list);
  }
  add_blocks(std::max<std::int64_t>(get_block_count(job), 1), block);
  check_limit(job);
}

void MemoryEstimator::add_results(const JobSpec& job) {
  ++job_count_;
  constexpr double summary_bytes = 30'000;  // The job's summary, as a JSON tree and as text.
  constexpr double statistic_count = 20;

  const auto& gauges = job.environment().gauges;
  const double gauge_count = gauges ? to_real(detail::get_list_length(gauges->names)) : 0;
  const double gauge_points =
      gauge_count * to_real(std::min(Bins::max_gauge_point_count, job.budget.count));
  bytes_[jobs] += summary_bytes + 32 * (count_curve_points(job) + gauge_points);
  if (job.budget.count > 0)
    bytes_[runs] += 8 * (statistic_count + 3 * count_metrics(job)) * to_real(job.run_count);
}

double MemoryEstimator::add_tables(const JobSpec& job, const Model& list, bool graded) {
  const Agent& agent = *job.agent;
  const std::array pair_tables{agent.exports(RLHOST_ACTION_VALUES), agent.exports(RLHOST_VISITS),
                               agent.has_final_policy()};
  const std::int64_t entry_count =
      list.states + std::ranges::count(pair_tables, true) * list.pairs();
  const double snapshot_bytes = sizeof(Snapshot) + 8 * to_real(entry_count);
  bytes_[tables] += 2 * snapshot_bytes;  // Run 0's tables and the sums over runs.
  bytes_[kept] += snapshot_bytes * to_real(std::min(job.kept_run_count, job.run_count) - 1);
  bytes_[snapshots] += snapshot_bytes * to_real(std::ssize(job.snapshot_times));
  if (!graded || job.grading.planner == nullptr || !job.grading.is_explicit)
    return 2 * snapshot_bytes;
  const double solution_bytes = estimate_solution_bytes(job, list);
  if (graders_.emplace(job.grading.planner.get(), job.seed).second)
    bytes_[count_stages(job) > 1 ? stages : models] += solution_bytes;
  constexpr double solver_bytes_per_state = 400;
  return 2 * snapshot_bytes + solution_bytes + solver_bytes_per_state * to_real(list.states);
}

double MemoryEstimator::add_solution(const JobSpec& job, const Model& list) {
  double& bytes = bytes_[count_stages(job) > 1 ? stages : models];
  bytes += estimate_solution_bytes(job, list);
  // Each thread may expand one job's policy over all stages while writing it. A policy parameter is
  // retained for the whole study.
  const double policy = 8 * (count_stages(job) + 1) * to_real(list.pairs());
  if (++solution_count_ <= get_thread_count() || job.agent->policy() != nullptr) bytes += policy;
  // If the model varies, each run solves its own.
  const double solution_count = job.environment().varies() ? count_block_runs(job) : 0;
  return solution_count * (estimate_model_bytes(list) + estimate_solution_bytes(job, list));
}

void MemoryEstimator::add_model(const JobSpec& job, const Model& list) {
  const bool is_new = environments_.insert(&job.environment()).second;
  const bool shared = list.first_outcome != nullptr && !job.environment().varies();
  if (is_new || !shared) bytes_[models] += estimate_model_bytes(list);
  // An environment may compile a model that is not too large into a table to sample from.
  constexpr double max_compiled_outcomes = 1 << 22;
  if (is_new && shared && count_outcomes(list) <= max_compiled_outcomes && job.budget.count > 0)
    bytes_[models] += 32 * count_outcomes(list);
}

void MemoryEstimator::add_blocks(std::int64_t count, double bytes) {
  for (std::int64_t i = 0; i < std::min<std::int64_t>(count, get_thread_count()); ++i) {
    if (std::ssize(largest_blocks_) == get_thread_count()) {
      if (*largest_blocks_.begin() >= bytes) return;
      bytes_[active_blocks] -= largest_blocks_.extract(largest_blocks_.begin()).value();
    }
    bytes_[active_blocks] += *largest_blocks_.insert(bytes);
  }
}

void MemoryEstimator::check_limit(const JobSpec& job) const {
  std::array<double, end> bytes = bytes_;
  const double growth = to_real(get_resident_memory() - initial_resident_bytes_);
  bytes[models] = std::max(bytes[models], growth - bytes[stages]);
  const double total = std::ranges::fold_left(bytes, 0.0, std::plus());
  const double limit = to_real(get_host_services().memory_limit);
  if (total <= limit) return;

  static constexpr std::array<const char*, end> descriptions{
      "the statistics of each run; lower `runs`",
      "the curves and the summary of each job; sweep fewer values",
      "the learned tables",
      "the tables of the kept runs; lower `keep`",
      "the tables in `snapshots`; list fewer",
      "a solution for every stage; shorten the horizon",
      "the environments, the agents and their models",
      "the runs in progress, with their tables"};
  const auto largest = std::ranges::max_element(bytes) - bytes.begin();
  const double available_bytes = limit - (total - bytes[active_blocks]);
  const double max_thread_count = std::floor(available_bytes / *largest_blocks_.rbegin());
  job.agent->entry().fail(
      std::format("{} would take about {} of memory, and the limit is {}. The largest part is {}{}",
                  job_count_ == 1 ? "it" : std::format("the first {} jobs", job_count_),
                  format_bytes(total), format_bytes(limit), descriptions.at(largest),
                  largest == active_blocks && max_thread_count >= 1
                      ? std::format("; try --threads {}", max_thread_count)
                      : ""));
}

}  // namespace rlhost::framework
