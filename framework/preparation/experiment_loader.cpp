#include "framework/preparation/experiment_loader.hpp"

#include <set>

#include <nlohmann/json.hpp>

#include "framework/base/error.hpp"
#include "framework/manifest/job_parser.hpp"
#include "framework/manifest/manifest.hpp"
#include "framework/manifest/plots.hpp"
#include "framework/preparation/derived_policy.hpp"
#include "framework/preparation/memory_estimator.hpp"
#include "framework/rollout/run_evaluator.hpp"
#include "framework/rollout/run_recorder.hpp"
#include "framework/solving/state_list.hpp"

namespace rlhost::framework {
namespace {

/// docs/results.md describes each name.
void add_recorded_names(const JobSpec& job, std::set<std::string>& curves,
                        std::set<std::string>& statistics) {
  statistics.insert({"start_value", "live_value", "gain", "error_bound", "iterations", "states"});
  if (job.budget.count == 0) return;
  // A recorder writes all its names even for a run without steps.
  BlockResult result{.run_count = 1};
  RunRecorder({{}, job.agent, 1, {job.budget.counts_episodes, 1}}, 1, false).finish(result);
  for (const Curve& curve : result.curves) curves.insert(curve.name);
  for (const RunStatistic& statistic : result.statistics) statistics.insert(statistic.name);
  curves.insert(job.budget.unit());
  // The summary has this one even where it equals the undiscounted return.
  if (job.problem().has_episodes()) statistics.insert("mean_discounted_return");
  RunEvaluator::add_names(job, curves, statistics);
}

/// The result points into the jobs' environments.
ResultNames collect_result_names(const std::vector<JobSpec>& jobs) {
  std::set<std::string> labels, parameters, curves, statistics, actions;
  std::set<const Environment*> environments;
  std::vector<rlhost_factor> factors;
  bool has_grid = false;
  bool is_sampled = false;
  for (const JobSpec& job : jobs) {
    labels.insert({job.label, job.agent_label});
    for (const SweepValue& value : job.sweep) parameters.insert(value.name);
    add_recorded_names(job, curves, statistics);
    if (!environments.insert(&job.environment()).second) continue;
    const Spaces& spaces = job.problem().spaces();
    factors.append_range(spaces.factors());
    if (uses_sample_grid(spaces)) factors.append_range(make_sample_factors(spaces));
    is_sampled = is_sampled || uses_sample_grid(spaces);
    actions.insert_range(to_strings(spaces.description().actions));
    has_grid = has_grid || job.environment().grid;
  }
  const auto list = [](const std::set<std::string>& set) {
    return std::vector(std::from_range, set);
  };
  return {list(labels),  list(parameters), list(curves), list(statistics),
          list(actions), factors,          has_grid,     is_sampled};
}

}  // namespace

ExperimentSpec load_experiment(const Document& manifest, Catalogue catalogue,
                               const FailureHandling& handling) {
  validate_manifest_header(manifest);
  load_manifest_plugins(manifest, catalogue, handling.crash_history);
  ComponentParser parser(catalogue, make_derived_policy);
  MemoryEstimator memory;
  ExperimentSpec spec;
  std::set<std::string> labels;
  for (const JobEntry& entry : expand_jobs(manifest)) {
    const auto status = try_job_stage(entry.identity, WorkStage::configure, handling, [&] {
      spec.jobs.push_back(parse_job(entry, parser, handling.crash_history));
    });
    if (!status) {
      spec.failed_jobs.push_back({entry.identity, format_brief(entry.agent["type"].json(), true),
                                  format_brief(entry.manifest["environment"]["type"].json(), true),
                                  status.error()});
      continue;
    }
    memory.add_job(spec.jobs.back(), nullptr);
    if (!labels.insert(entry.identity.label).second)
      entry.agent.fail(std::format("two results would have the label '{}'", entry.identity.label));
  }
  const Node root(manifest);
  // The names that a failed job would record are unknown, so any name is accepted then.
  const bool checks_names = spec.failed_jobs.empty() && (root["objective"] || root["figures"]);
  const ResultNames names = checks_names ? collect_result_names(spec.jobs) : ResultNames();
  spec.objective = parse_objective(root["objective"], names.statistics);
  validate_plots(root["figures"], names);
  spec.manifest = resolve_defaults(manifest, catalogue);
  return spec;
}

ExperimentSpec load_single_job(const Document& manifest, Catalogue catalogue,
                               const std::string& label) {
  const CrashHistory no_crashes;
  validate_manifest_header(manifest);
  load_manifest_plugins(manifest, catalogue, no_crashes);
  std::vector<std::string> labels;
  std::optional<JobEntry> selected;
  for (const JobEntry& entry : expand_jobs(manifest)) {
    labels.push_back(entry.identity.label);
    if (!selected && (label.empty() || entry.identity.label == label)) selected = entry;
  }
  if (label.empty() && labels.size() > 1)
    throw InputError("there are several results, so give a --label" +
                     format_suggestion(label, labels));
  if (!selected)
    throw InputError(
        std::format("no result has the label '{}'{}", label, format_suggestion(label, labels)));
  ComponentParser parser(catalogue, make_derived_policy);
  return {{manifest}, {parse_job(*selected, parser, no_crashes)}};
}

}  // namespace rlhost::framework
