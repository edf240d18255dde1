#include "framework/results/summary.hpp"

#include <ranges>

#include <nlohmann/json.hpp>

#include "framework/base/format_version.hpp"
#include "framework/base/services.hpp"
#include "framework/grading/grader.hpp"
#include "framework/policy_file/table_file.hpp"
#include "framework/results/statistics.hpp"

namespace rlhost::framework {
namespace {

Json describe_criterion(const rlhost_criterion& criterion) {
  if (criterion.average != 0) return {{"kind", "average"}};
  Json json{{"kind", criterion.horizon > 0    ? "horizon"
                     : criterion.discount < 1 ? "discounted"
                                              : "total"},
            {"discount", criterion.discount}};
  if (criterion.horizon > 0) json["horizon"] = criterion.horizon;
  return json;
}

Json describe_statistics(const Statistics& statistics) {
  return {{"runs", statistics.run_count},
          {"mean", to_json_number(statistics.mean)},
          {"sd", to_json_number(statistics.standard_deviation)},
          {"low", to_json_number(statistics.low)},
          {"high", to_json_number(statistics.high)},
          {"median", to_json_number(statistics.median)},
          {"interquartile_mean", to_json_number(statistics.interquartile_mean)}};
}

std::int64_t sum_counts(const RunStatistic* statistic) {
  std::int64_t sum = 0;
  if (statistic == nullptr) return sum;
  for (const double count : statistic->values)
    sum += std::isnan(count) ? 0 : static_cast<std::int64_t>(count);
  return sum;
}

/// Returns the mean over all steps or episodes, from each run's mean and count.
Json compute_pooled_mean(const RunStatistic* means, const RunStatistic* counts) {
  if (means == nullptr || counts == nullptr) return nullptr;
  Moments pooled;
  for (const auto [mean, count] : std::views::zip(means->values, counts->values)) {
    if (!std::isnan(mean)) pooled.merge({count, mean, 0});
  }
  return pooled.count == 0 ? Json() : to_json_number(pooled.mean);
}

void add_run_totals(Json& entry, const JobResult& result) {
  const PreparedJob& job = result.job;
  const RunStatistic* steps = result.find_statistic("steps");
  const RunStatistic* episodes = result.find_statistic("episodes");
  const RunStatistic* returns = result.find_statistic("mean_return");
  const RunStatistic* discounted = result.find_statistic("mean_discounted_return");
  entry["runs"] = job.run_count;
  if (job.agent->needs(RLHOST_NEEDS_EXPLORING_STARTS)) entry["exploring_starts"] = true;
  entry["budget"] = {{"unit", job.budget.unit()}, {"count", job.budget.count}};
  entry["steps"] = sum_counts(steps);
  entry["episodes"] = sum_counts(episodes);
  entry["mean_reward"] = compute_pooled_mean(result.find_statistic("mean_reward"), steps);
  entry["mean_return"] = compute_pooled_mean(returns, episodes);
  entry["mean_discounted_return"] =
      compute_pooled_mean(discounted == nullptr ? returns : discounted, episodes);
  for (const Divergence& divergence : result.diverged)
    entry["diverged"].push_back({{"run", divergence.run}, {"step", divergence.step}});
}

void add_grades(Json& entry, const JobResult& result) {
  const PreparedJob& job = result.job;
  if (!result.grading_note.empty()) entry["grading_note"] = result.grading_note;
  if (!result.is_graded) return;
  const Reference& reference = *job.grader->reference;
  entry["graded_runs"] = job.grader->run_count;
  if (job.grading.planner->problem().environment != job.problem().environment)
    entry["graded_elsewhere"] = true;
  const char* value_key = reference.solution().evaluated ? "policy_value" : "optimal_value";
  entry[value_key] = to_json_number(reference.get_start_value());
  for (const char* name : {value_key, "greedy_value", "gap", "rms_error", "action_rms_error"}) {
    if (const RunStatistic* statistic = result.find_statistic(name))
      entry[name] = to_json_number(compute_moments(statistic->values).mean);
  }
  if (entry.contains("greedy_value"))
    entry["greedy_unending_runs"] = sum_counts(result.find_statistic("greedy_unending"));
}

Json describe_identity(const JobIdentity& job, const std::string& type,
                       const std::string& environment) {
  Json entry{{"label", job.label},
             {"agent", job.agent_label},
             {"type", type},
             {"environment", environment},
             {"sweep", Json::object()}};
  for (const SweepValue& value : job.sweep) entry["sweep"][value.name] = Json::parse(*value.json);
  return entry;
}

Json describe_failed_job(const FailedJob& failed) {
  Json entry = describe_identity(failed.job, failed.agent_type, failed.environment_type);
  Json& details = entry["failed"] = {{"cause", failed.failure.cause}, {"seed", failed.job.seed}};
  if (failed.failure.run_count > 0)
    details.update({{"run", failed.failure.first_run}, {"runs", failed.failure.run_count}});
  if (failed.failure.is_input_error) details["mistake"] = true;
  return entry;
}

Json describe_result(const JobResult& result) {
  const PreparedJob& job = result.job;
  Json entry = describe_identity(job, job.agent->name(), job.environment().name());
  entry["criterion"] = describe_criterion(job.problem().criterion);
  if (job.problem().step_limit > 0) entry["step_limit"] = job.problem().step_limit;
  if (job.problem().spaces().states() == 1) entry["one_state"] = true;
  if (job.problem().spaces().has_trait(RLHOST_VARIES_OVER_TIME)) entry["varies_over_time"] = true;
  if (job.evaluation && job.evaluation->problem.environment != job.problem().environment)
    entry["tested_elsewhere"] = true;
  if (job.solution != nullptr) entry.update(summarise_solution(*job.solution));
  if (result.run_count > 0) add_run_totals(entry, result);
  add_grades(entry, result);
  for (const RunStatistic& statistic : result.statistics)
    entry["statistics"][statistic.name] = describe_statistics(compute_statistics(statistic.values));
  if (has_table_file(result)) entry["tables"] = get_table_file_name(job);
  return entry;
}

}  // namespace

Json summarise_solution(const Solution& solution) {
  const Model& model = *solution.model;
  Json json{{solution.criterion.average != 0 ? "gain" : "start_value",
             to_json_number(solution.get_start_value())}};
  if (model.start[model.states] > 0)
    json["live_value"] = to_json_number(solution.get_nonterminal_start_value());
  json.update({{"error_bound", to_json_number(solution.error_bound)},
               {"converged", solution.converged && solution.find_unbounded_start_state() < 0},
               {"optimal", !solution.evaluated},
               {"method", solution.method},
               {"iterations", solution.iterations},
               {"states", model.states},
               {"pairs", model.pairs()},
               {"non_zeros", model.outcomes()},
               {"criterion", describe_criterion(solution.criterion)}});
  return json;
}

Json summarise_study(const StudyResult& study) {
  const Json& manifest = *study.manifest.root;
  Json summary{{"format_version", result_format_version}};
  for (const char* key : {"title", "question", "finding", "seed"}) {
    if (!manifest.value(key, Json()).is_null()) summary[key] = manifest[key];
  }
  Json& results = summary["results"];
  for (const JobResult& result : study.results)
    results[result.job.position] = describe_result(result);
  for (const FailedJob& failed : study.failed_jobs)
    results[failed.job.position] = describe_failed_job(failed);
  summary.update(compare_results(study));
  summary["failures"] = study.describe_failures();
  return summary;
}

Json summarise_timings(const StudyResult& study) {
  Json json{{"format_version", result_format_version},
            {"rlhost_version", RLHOST_VERSION},
            {"threads", get_thread_count()},
            {"prepare_seconds", study.prepare_seconds},
            {"run_seconds", study.run_seconds}};
  if (!study.remote_block_counts.empty()) {
    json["blocks_of_other_ranks"] = study.remote_block_counts;
    json["coordinator_seconds"] = study.coordinator_seconds;
  }
  for (const JobResult& result : study.results) {
    Json entry{{"label", result.job.label}, {"thread_seconds", result.seconds}};
    if (result.job.solution != nullptr) entry["solve_seconds"] = result.job.solution->seconds;
    json["results"].push_back(entry);
  }
  return json;
}

}  // namespace rlhost::framework
