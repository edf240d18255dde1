// Finds each agent's best sweep point, and tests which agents differ.
#include <algorithm>
#include <map>

#include <nlohmann/json.hpp>

#include "framework/base/error.hpp"
#include "framework/base/services.hpp"
#include "framework/results/statistics.hpp"
#include "framework/results/summary.hpp"

namespace rlhost::framework {
namespace {

bool uses_exploring_starts(const PreparedJob& job) {
  return job.agent->needs(RLHOST_NEEDS_EXPLORING_STARTS);
}

Objective choose_objective(const StudyResult& study) {
  const auto is_recorded = [&](const std::string& name) {
    return std::ranges::any_of(study.results, [&](const BlockResult& result) {
      return result.find_statistic(name) != nullptr;
    });
  };
  const Objective& requested = study.objective;
  if (is_recorded(requested.statistic)) return requested;
  // Whether grading was skipped is known only now, and an error would discard the results.
  if (!requested.statistic.empty()) {
    log_warning(std::format("{}: objective: no run has the statistic '{}'", study.manifest.name,
                            requested.statistic));
  }
  if (study.results.empty()) return {"mean_reward", false};
  const auto any_job = [&](auto predicate) {
    return std::ranges::any_of(study.results, predicate, &JobResult::job);
  };
  if (!any_job([](const PreparedJob& job) { return job.agent->has_final_policy(); }) &&
      is_recorded("rms_error"))
    return {"rms_error", true};
  if (any_job(uses_exploring_starts) && is_recorded("greedy_value")) return {"greedy_value", false};
  if (!study.results[0].job.budget.counts_episodes) return {"mean_reward", false};
  const bool undiscounted =
      any_job([](const PreparedJob& job) { return job.problem().criterion.discount == 1; });
  return {undiscounted ? "mean_return" : "mean_discounted_return", false};
}

/// Counts the runs that lack the statistic because they diverged or their policy may never end.
std::int64_t count_failed_runs(const BlockResult& result, const std::string& statistic) {
  const RunStatistic* unending = statistic == "greedy_value" || statistic == "gap"
                                     ? result.find_statistic("greedy_unending")
                                     : nullptr;
  return std::ssize(result.diverged) + (unending ? std::ranges::count(unending->values, 1.0) : 0);
}

struct RankedResult {
  const PreparedJob* job;
  const RunStatistic* statistic;
  double score;  ///< Higher is better.
  std::int64_t failed_run_count;

  /// Failures rank first, because a mean over only the successful runs has survivorship bias.
  [[nodiscard]] bool ranks_above(const RankedResult& other) const {
    if (failed_run_count != other.failed_run_count)
      return failed_run_count < other.failed_run_count;
    return score > other.score;
  }
};

Json describe_comparison(const RankedResult& a, const RankedResult& b, bool minimise) {
  const PairedComparison paired = compare_paired(a.statistic->values, b.statistic->values);
  const Statistics& difference = paired.difference;
  const bool identical = difference.mean == 0 && difference.standard_deviation == 0;
  Json json{{"first", a.job->label},
            {"second", b.job->label},
            {"runs", difference.run_count},
            {"difference", to_json_number(difference.mean)},
            {"low", to_json_number(difference.low)},
            {"high", to_json_number(difference.high)},
            {"verdict", paired.significant ? "different"
                        : identical        ? "equal in every run"
                                           : "too few runs to tell"}};
  const bool first_is_better = (difference.mean > 0) != minimise;
  if (paired.significant && (first_is_better ? a.failed_run_count > b.failed_run_count
                                             : b.failed_run_count > a.failed_run_count)) {
    json["verdict"] = std::format(
        "no clear order, as the one with the better mean has more runs that diverge or never end "
        "({} and {})",
        a.failed_run_count, b.failed_run_count);
  } else if (paired.significant) {
    json["better"] = (first_is_better ? a : b).job->label;
  }
  if (paired.required_run_count < 1e15)
    json["runs_needed"] = static_cast<std::int64_t>(paired.required_run_count);
  return json;
}

/// Compares the results for one problem: first each agent's sweep points, and then the agents.
void compare_group(std::vector<RankedResult> group, bool minimise, Json& out) {
  std::ranges::stable_sort(group, &RankedResult::ranks_above);
  std::vector<RankedResult> best_per_agent;
  for (auto current = group.begin(); current != group.end(); ++current) {
    const auto same_agent = [&](const RankedResult& other) {
      return other.job->agent_label == current->job->agent_label;
    };
    if (std::ranges::any_of(best_per_agent, same_agent)) continue;
    best_per_agent.push_back(*current);
    const auto runner_up = std::find_if(current + 1, group.end(), same_agent);
    if (runner_up == group.end()) continue;
    out["best"].push_back({{"agent", current->job->agent_label},
                           {"label", current->job->label},
                           {"mean", to_json_number(minimise ? -current->score : current->score)},
                           {"against_next", describe_comparison(*current, *runner_up, minimise)}});
  }
  constexpr std::size_t max_agents_for_all_pairs = 6;
  const std::size_t first_count =
      best_per_agent.size() <= max_agents_for_all_pairs ? best_per_agent.size() : 1;
  for (std::size_t a = 0; a < first_count; ++a) {
    for (std::size_t b = a + 1; b < best_per_agent.size(); ++b)
      out["comparisons"].push_back(
          describe_comparison(best_per_agent[a], best_per_agent[b], minimise));
  }
}

}  // namespace

Json compare_results(const StudyResult& study) {
  const Objective objective = choose_objective(study);
  Json out{{"objective", {{"figure", objective.statistic}, {"minimise", objective.minimise}}},
           {"best", Json::array()},
           {"comparisons", Json::array()}};
  std::map<std::string, std::size_t> group_indices;
  std::vector<std::vector<RankedResult>> groups;
  for (const JobResult& result : study.results) {
    const PreparedJob& job = result.job;
    const RunStatistic* statistic = result.find_statistic(objective.statistic);
    const double mean = statistic == nullptr ? NAN : compute_moments(statistic->values).mean;
    if (std::isnan(mean)) continue;
    // Rewards during training depend on the start distribution, so exploring starts form a group.
    const bool is_online =
        objective.statistic.starts_with("mean_") || objective.statistic.starts_with("final_");
    std::string problem = is_online && uses_exploring_starts(job) ? "exploring_starts\n" : "";
    for (const SweepValue& value : job.sweep)
      problem += value.is_agent_parameter ? "" : *value.json + '\n';
    const auto [entry, is_new] = group_indices.try_emplace(problem, groups.size());
    if (is_new) groups.emplace_back();
    groups[entry->second].push_back({&job, statistic, objective.minimise ? -mean : mean,
                                     count_failed_runs(result, objective.statistic)});
  }
  for (const std::vector<RankedResult>& group : groups)
    compare_group(group, objective.minimise, out);
  return out;
}

}  // namespace rlhost::framework
