// rlhost solve
#include <algorithm>
#include <iostream>

#include <nlohmann/json.hpp>

#include "framework/base/error.hpp"
#include "framework/base/services.hpp"
#include "framework/preparation/experiment_loader.hpp"
#include "framework/results/summary.hpp"
#include "framework/study/output_directory.hpp"
#include "framework/study/run_study.hpp"
#include "host/cli/commands.hpp"
#include "host/cli/terminal_output.hpp"

namespace rlhost::cli {
namespace {

using namespace framework;

/// Lists the selected action first, then the actions that are tied with it.
std::string format_best_actions(const Solution& solution, const Spaces& spaces,
                                std::int64_t state) {
  if (solution.actions[state] < 0) return "";
  constexpr std::size_t max_action_count = 6;
  const Model& model = *solution.model;
  std::vector<std::string> names{spaces.action_name(solution.actions[state])};
  for (std::int64_t pair = model.first_pair[state]; pair < model.first_pair[state + 1]; ++pair) {
    if (solution.tied[pair] != 0 && model.action[pair] != solution.actions[state])
      names.emplace_back(spaces.action_name(model.action[pair]));
  }
  return join_strings(truncate_list(names, max_action_count), " or ");
}

std::string format_solution(const PreparedJob& job, const Json& summary) {
  const Solution& solution = *job.solution;
  const Model& model = *solution.model;
  const Spaces& spaces = job.problem().spaces();
  TextTable properties{
      {"problem", std::format("{}: {} states, {} transitions", job.environment().name(),
                              model.states, model.outcomes())},
      {"criterion", format_criterion(solution.criterion)},
      {text(solution.evaluated ? "policy's " : "optimal ",
            summary.contains("gain") ? "gain" : "start value"),
       format_solved_value(summary)},
      {"error bound", format_rounded(solution.error_bound, 2) +
                          (summary["converged"] == true ? "" : " (not converged)")},
      {"method", std::format("{}, {} s", solution.method, format_rounded(solution.seconds, 2))}};
  // Terminal states are listed because a misspelt next state in a model file becomes one.
  constexpr std::size_t max_terminal_count = 5;
  std::vector<std::string> terminals;
  for (std::int64_t s = 0; s < model.states && terminals.size() <= max_terminal_count; ++s) {
    if (model.terminal(s)) terminals.push_back(spaces.state_name(model.observation[s]));
  }
  terminals = truncate_list(terminals, max_terminal_count);
  if (!terminals.empty())
    properties.insert(properties.begin() + 1, {"terminal states", join_strings(terminals)});
  constexpr std::int64_t max_state_count = 25;
  const std::int64_t shown_count = model.states <= max_state_count ? model.states : 10;
  TextTable states{{"state", summary.contains("gain") ? "bias" : "value",
                    solution.evaluated ? "greedy action" : "action"}};
  for (const Solution::Column& column : solution.columns) states[0].push_back(column.name);
  for (std::int64_t s = 0; s < shown_count; ++s) {
    states.push_back({spaces.state_name(model.observation[s]),
                      format_rounded(solution.values[s], 7),
                      format_best_actions(solution, spaces, s)});
    for (const Solution::Column& column : solution.columns)
      states.back().push_back(format_rounded(column.values[s], 7));
  }
  std::string output = format_table(properties) + '\n' + format_table(states);
  if (shown_count < model.states)
    output +=
        std::format("... and {} more; --out DIR writes them all\n", model.states - shown_count);
  return output;
}

}  // namespace

int solve_problem(const Options& options) {
  const Catalogue catalogue = load_catalogue(options);
  const Document manifest = make_target_manifest(options, catalogue);
  const Node type = Node(manifest)["agents"].items()[0]["type"];
  const AgentType& agent = catalogue.get_agent(type);
  if (agent.planner == 0)
    throw InputError(std::format("--agent: {} is a learner; train it with rlhost run", agent.name));
  const auto is_policy = [](const rlhost_parameter& parameter) {
    return parameter.name == std::string_view("policy");
  };
  if (!options.policy.empty() && std::ranges::none_of(list_parameters(agent.parameters), is_policy))
    throw InputError(
        std::format("--policy: {} does not evaluate policies; omit --agent", agent.name));
  const FailureHandling handling{.crash_history = get_crash_history(get_shared_state())};
  const ExperimentSpec spec = load_experiment(manifest, catalogue, handling);
  if (spec.jobs.size() > 1)
    throw InputError("solve does not accept a sweep; use a manifest and rlhost run");
  std::optional<OutputDirectory> directory;
  if (!options.output_directory.empty())
    directory.emplace(OutputDirectory::open(options.output_directory, options.force));

  ProgressMonitor monitor;
  const StudyResult study = [&] {
    const std::jthread progress = show_progress(monitor);
    return run_study(spec, monitor, {handling});
  }();
  const PreparedJob& job = study.results[0].job;
  Json summary = summarise_solution(*job.solution);
  summary["solve_seconds"] = job.solution->seconds;
  if (directory) directory->write_results(study, summarise_study(study));
  std::cout << (options.json ? dump_json(summary, 2) + '\n' : format_solution(job, summary))
            << std::flush;
  for (const std::string& failure : study.describe_failures()) log_error(failure);
  if (directory) log_info("the results are in " + directory->path().string());
  return study.describe_failures().empty() ? 0 : 1;
}

}  // namespace rlhost::cli
