#include "framework/rollout/run_evaluator.hpp"

#include <algorithm>
#include <cmath>

#include "framework/base/error.hpp"
#include "framework/grading/failures.hpp"
#include "framework/grading/grader.hpp"
#include "framework/grading/isolation.hpp"

namespace rlhost::framework {
namespace {

/// The order is that of the sums in run_test_episodes.
std::vector<std::string> get_test_names(const Spaces& spaces) {
  std::vector<std::string> names{"return", "discounted_return", "steps", "unfinished"};
  names.append_range(to_strings(spaces.description().metrics));
  for (std::string& name : names) name.insert(0, "test_");
  return names;
}

constexpr const char* gauge_curve_prefix = "run_0.";

}  // namespace

void RunEvaluator::add_names(const JobSpec& job, std::set<std::string>& curves,
                             std::set<std::string>& statistics) {
  const auto add = [&](const auto& names, const TimePoints& times) {
    statistics.insert_range(names);
    if (!times.empty()) curves.insert_range(names);
  };
  add(grade_names, job.grading.times);
  if (job.evaluation) add(get_test_names(job.problem().spaces()), job.evaluation->times);
  if (job.agent->gauges) add(to_strings(job.agent->gauges->names), {});
  if (const auto& gauges = job.environment().gauges) {
    for (const std::string& name : to_strings(gauges->names))
      curves.insert(gauge_curve_prefix + name);
  }
}

RunEvaluator::RunEvaluator(const PreparedJob& job, BlockResult& result)
    : job_(job),
      test_problem_(job.evaluation ? job.evaluation->problem : job.problem()),
      result_(result) {
  if (job.states != nullptr && job.agent->is_learner()) accessor_.emplace(*job.agent, job.states);
  if (job.start_from) start_accessor_.emplace(*job.agent, job.start_from->states);
  if (job.environment().gauges && result.first_run == 0) {
    gauge_times_ = Bins(job.budget.count, Bins::max_gauge_point_count).get_ends();
    gauge_times_.pop_back();
    gauge_times_.insert(gauge_times_.begin(), 0);
  }
}

void RunEvaluator::begin_run(const ActiveRun& run) {
  if (start_accessor_) start_accessor_->write(run.agent.self, run.lane, job_.start_from->tables);
  if (get_next_time(run.index, -1) == 0) evaluate(run, 0);
}

std::int64_t RunEvaluator::get_next_time(std::int64_t run_index, std::int64_t time) const {
  std::int64_t earliest = job_.budget.count;
  const auto include = [&](const TimePoints& times) {
    const auto next = std::ranges::upper_bound(times, time);
    if (next != times.end()) earliest = std::min(earliest, *next);
  };
  if (job_.grader != nullptr && run_index < job_.grader->run_count) include(job_.grading.times);
  if (job_.evaluation) include(job_.evaluation->times);
  if (run_index == 0) {
    include(job_.snapshot_times);
    include(gauge_times_);
  }
  return earliest;
}

bool RunEvaluator::is_due(const TimePoints& times, std::int64_t time) const {
  return time == job_.budget.count || std::ranges::binary_search(times, time);
}

void RunEvaluator::evaluate(const ActiveRun& run, std::int64_t time) {
  const bool at_end = time == job_.budget.count;
  const bool graded = job_.grader != nullptr && run.index < job_.grader->run_count &&
                      is_due(job_.grading.times, time);
  const bool kept = at_end ? run.index < job_.kept_run_count
                           : run.index == 0 && is_due(job_.snapshot_times, time);
  // Sampling a function approximator can cost more than a short run, so only the first runs are
  // averaged. A search from every state costs even more, so only graded runs are.
  constexpr std::int64_t max_sampled_runs = 64;
  const bool summed =
      at_end && (job_.agent->needs(RLHOST_NEEDS_SIMULATOR)
                     ? graded
                     : job_.problem().spaces().states() > 0 || run.index < max_sampled_runs);
  const StateTables* tables = nullptr;
  if (accessor_ && (graded || kept || summed)) {
    tables = &accessor_->read(run.agent.self, run.lane, get_test_seed(run));
    if (at_end && accessor_->has_read_nan()) return nan_runs_.push_back(run.index);
    if (kept) add_snapshot(run, time, *tables);
    if (summed) result_.table_sums.add(*tables);
    result_.summed_run_count += summed ? 1 : 0;
  }
  if (graded && !job_.grader->crash) grade(run, time, tables);
  if (job_.evaluation && is_due(job_.evaluation->times, time))
    run_test_episodes(*job_.evaluation, run, time);
  read_gauges(run, time);
}

void RunEvaluator::record(const std::string& name, const TimePoints& times, const ActiveRun& run,
                          std::int64_t time, double value) {
  if (time == job_.budget.count && &times != &gauge_times_)
    result_.set_statistic(name, run.index, value);
  if (times.empty()) return;
  auto curve = std::ranges::find(curves_, name, &CurveBuilder::name);
  if (curve == curves_.end()) {
    TimePoints x = times;
    x.push_back(job_.budget.count);
    curve =
        curves_.emplace(curve, name, std::move(x), result_.run_count, CurveBuilder::Kind::samples);
  }
  const std::int64_t point = std::ranges::lower_bound(times, time) - times.begin();
  curve->get_row(point)[run.index - result_.first_run] = value;
}

void RunEvaluator::grade(const ActiveRun& run, std::int64_t time, const StateTables* tables) {
  const Environment& environment = *job_.grading.planner->problem().environment;
  const std::int64_t work_limit = job_.grader->run_work_limit;
  const auto try_step = [&](const char* consequence, const std::function<void()>& function) {
    // Preparation has already looked up the crash history.
    const auto status = try_grading({WorkStage::grade_run, job_.id, run.index, 1}, {}, function);
    if (!status) grading_failures_.emplace(run.index, consequence + status.error());
  };
  std::optional<Reference> run_reference;
  if (environment.varies()) {
    const SharedModel model = environment.get_model(run.environment.runs(), run.lane);
    try_step("are not graded, as ", [&] { run_reference.emplace(job_, model, work_limit); });
    if (!run_reference) return;
  }
  const Reference& reference = run_reference ? *run_reference : *job_.grader->reference;
  const Solution& exact = reference.solution();
  std::optional<TableAccessor> accessor;
  if (tables == nullptr || exact.model != job_.states)
    tables = &accessor.emplace(*job_.agent, exact.model)
                  .read(run.agent.self, run.lane, get_test_seed(run));

  Grade grade;
  reference.grade_values(*tables, grade);
  const auto add = [&](const char* name, double value) {
    record(name, job_.grading.times, run, time, value);
  };
  if (run_reference)
    add(exact.evaluated ? "policy_value" : "optimal_value", reference.get_start_value());
  if (!tables->policy.empty() && !exact.evaluated) {
    try_step("have no greedy_value or gap, as ",
             [&] { reference.grade_policy(tables->policy, work_limit, grade); });
    add("greedy_value", grade.greedy_value);
    add("gap", grade.gap);
  }
  if (!std::isnan(grade.improper)) add("greedy_unending", grade.improper);
  if (!std::isnan(grade.rms_error)) add("rms_error", grade.rms_error);
  if (!std::isnan(grade.action_rms_error)) add("action_rms_error", grade.action_rms_error);
}

EpisodeRunner RunEvaluator::make_test_runner(const ActiveRun& run) const {
  // If the dynamics vary by run, a test needs this run's: from a copy, or else from the same seed.
  const Environment& environment = *test_problem_.environment;
  const bool copies =
      environment.varies() && environment.copy && &environment == &job_.environment();
  const auto role =
      environment.varies() && !copies ? StreamRole::environment : StreamRole::test_environment;
  return {test_problem_, derive_stream_seed(job_.seed, run.index, role),
          copies ? std::optional(run.environment.get_lane(run.lane)) : std::nullopt};
}

SharedPolicy RunEvaluator::make_test_policy(const ActiveRun& run) const {
  const Agent& agent = *job_.agent;
  if (agent.is_learner()) {
    if (!agent.has_final_policy()) return agent.policy();
    return std::make_shared<FinalPolicy>(agent, run.agent.self, run.lane);
  }
  if (!job_.environment().varies()) return get_planner_policy(agent, job_.solution);
  const SharedModel model =
      get_planner_model(agent, derive_stream_seed(job_.seed, run.index, StreamRole::environment));
  return get_planner_policy(agent, std::make_shared<const Solution>(solve(agent, model)));
}

void RunEvaluator::run_test_episodes(const EvaluationSpec& spec, const ActiveRun& run,
                                     std::int64_t time) {
  const SharedPolicy policy = make_test_policy(run);
  EpisodeRunner runner = make_test_runner(run);
  Random random = Random::seeded(get_test_seed(run));
  const std::int64_t step_limit =
      spec.problem.get_time_limit().steps > 0 ? -1 : EpisodeRunner::default_step_limit;

  const std::vector<std::string> names = get_test_names(spec.problem.spaces());
  std::vector<double> sums(names.size());
  for (std::int64_t episode = 0; episode < spec.episode_count; ++episode) {
    try {
      sums[3] += runner.run_episode(*policy, random, step_limit).finished ? 0 : 1;
    } catch (const StepError& error) {
      throw StepError(std::format("a test of run {}, {}", run.index, error.what()));
    }
    const EpisodeRunner::Totals& totals = runner.totals();
    sums[0] += totals.undiscounted_return;
    sums[1] += totals.discounted_return;
    sums[2] += static_cast<double>(runner.get_time());
    for (std::size_t m = 0; m < totals.metrics.size(); ++m) sums[4 + m] += totals.metrics[m];
  }
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (i == 1 && spec.problem.criterion.discount == 1) continue;
    record(names[i], spec.times, run, time, sums[i] / static_cast<double>(spec.episode_count));
  }
}

void RunEvaluator::read_gauges(const ActiveRun& run, std::int64_t time) {
  const auto read = [&](const rlhost_gauges_extension& gauges, const auto& runs, auto store) {
    std::vector<double> values(detail::get_list_length(gauges.names));
    call_plugin(runs.plugin_id, CallKind::inspect, gauges.read, runs.self, run.lane, values.data());
    for (std::size_t i = 0; i < values.size(); ++i) store(gauges.names[i], values[i]);
  };
  if (const auto& gauges = job_.environment().gauges;
      gauges && run.index == 0 && is_due(gauge_times_, time)) {
    read(*gauges, run.environment.runs(), [&](const std::string& name, double value) {
      record(gauge_curve_prefix + name, gauge_times_, run, time, value);
    });
  }
  if (const auto& gauges = job_.agent->gauges;
      gauges && job_.agent->is_learner() && time == job_.budget.count) {
    read(*gauges, run.agent, [&](const std::string& name, double value) {
      result_.set_statistic(name, run.index, value);
    });
  }
}

void RunEvaluator::add_snapshot(const ActiveRun& run, std::int64_t time,
                                const StateTables& tables) {
  Snapshot& snapshot = result_.snapshots.emplace_back(run.index, time, tables);
  if (!job_.agent->has_final_policy() || !test_problem_.environment->grid) return;
  const FinalPolicy policy(*job_.agent, run.agent.self, run.lane);
  snapshot.trajectories = make_test_runner(run).sample_trajectories(policy, get_test_seed(run));
}

void RunEvaluator::finish() {
  for (CurveBuilder& curve : curves_) result_.curves.push_back(curve.finish());
  for (const auto& [run, description] : grading_failures_)
    record_ungraded_run(result_, description);
  if (const Grader* grader = job_.grader.get(); grader != nullptr && grader->crash)
    record_grading_crash(result_, *grader->crash);
}

}  // namespace rlhost::framework
