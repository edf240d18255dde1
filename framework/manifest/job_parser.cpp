#include "framework/manifest/job_parser.hpp"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "framework/base/error.hpp"
#include "framework/base/services.hpp"
#include "framework/grading/isolation.hpp"
#include "framework/manifest/schema.hpp"
#include "framework/policy_file/table_file.hpp"

namespace rlhost::framework {
namespace {

/// Drops times at or after the end, which is always evaluated. They are valid in a swept budget.
TimePoints parse_time_list(const Node& list, const Budget& budget) {
  if (!list) return {};
  std::set<std::int64_t> times;
  for (const Node& item : list.items()) {
    if (item.as_integer(0) < budget.count) times.insert(item.as_integer(0));
  }
  if (std::ssize(times) > Bins::max_point_count)
    list.fail(std::format("lists more than {} checkpoints", Bins::max_point_count));
  return {times.begin(), times.end()};
}

TimePoints parse_times(const Node& object, const Budget& budget) {
  if (!object["every"]) return parse_time_list(object["at"], budget);
  if (object["at"]) object.fail("give either `every` or `at`");
  const std::int64_t every = object["every"].as_integer(1);
  if (budget.count / every > Bins::max_point_count)
    object["every"].fail(std::format("makes more than {} checkpoints", Bins::max_point_count));
  TimePoints times;
  for (std::int64_t time = 0; time < budget.count; time += every) times.push_back(time);
  return times;
}

bool are_compatible(const Spaces& a, const Spaces& b) {
  const auto same_factor = [](const rlhost_factor& x, const rlhost_factor& y) {
    return x.first == y.first && x.count == y.count && to_strings(x.labels) == to_strings(y.labels);
  };
  const auto same_bounds = [](const rlhost_interval& x, const rlhost_interval& y) {
    return x.low == y.low && x.high == y.high;
  };
  return std::ranges::equal(a.factors(), b.factors(), same_factor) &&
         a.vector().size() == b.vector().size() && a.masked() == b.masked() &&
         std::ranges::equal(a.real_action(), b.real_action(), same_bounds) &&
         to_strings(a.description().actions) == to_strings(b.description().actions);
}

std::optional<EvaluationSpec> parse_evaluation(const Node& manifest, const JobSpec& job,
                                               ComponentParser& parser) {
  const Node node = manifest["evaluation"];
  if (!node) return std::nullopt;
  node.reject_unknown_keys(get_keys("evaluation"));
  constexpr std::int64_t default_episode_count = 100;
  EvaluationSpec spec{parser.parse_problem(manifest, &node),
                      node["episodes"] ? node["episodes"].as_integer(1) : default_episode_count,
                      parse_times(node, job.budget)};
  if (!are_compatible(spec.problem.spaces(), job.problem().spaces())) {
    node["params"].fail(
        "these parameters change the states, the actions or their order, so a learned policy "
        "cannot be tested "
        "there");
  }
  if (spec.problem.environment != job.problem().environment &&
      job.problem().spaces().has_trait(RLHOST_VARIES_OVER_TIME)) {
    node["params"].fail(
        "the environment changes during a run, which another instance would not follow");
  }
  if (job.agent->is_learner() && !job.agent->has_final_policy() && job.agent->policy() == nullptr) {
    log_warning(
        std::format("{}: {} has no policy to test", node.get_source_location(), job.agent->name()));
    return std::nullopt;
  }
  return spec;
}

/// Returns null if the job cannot be graded.
const Problem* find_gradable_problem(const JobSpec& job) {
  const Agent& agent = *job.agent;
  const bool has_estimates =
      agent.exports(RLHOST_STATE_VALUES | RLHOST_ACTION_VALUES | RLHOST_FINAL_POLICY);
  if (!agent.is_learner() || !has_estimates ||
      (agent.tables.predicts != 0 && agent.policy() == nullptr))
    return nullptr;
  const bool self_play = job.problem().spaces().has_trait(RLHOST_TWO_PLAYERS);
  // Grading a search starts one in each state, at the first step of an episode.
  const bool searchable = job.environment().start && !job.environment().varies() &&
                          job.problem().criterion.horizon == 0 && !self_play;
  if (job.problem().spaces().actions() == 0 || (agent.needs(RLHOST_NEEDS_SIMULATOR) && !searchable))
    return nullptr;
  // Self-play has no single optimum, so it is graded against the opponent that it is tested on.
  const Problem& problem = self_play && job.evaluation ? job.evaluation->problem : job.problem();
  const bool unbounded = !problem.terminates() && is_total_reward(problem.criterion);
  const bool solvable = problem.environment->has_model() && !unbounded &&
                        problem.spaces().vector().empty() &&
                        !problem.spaces().has_trait(RLHOST_TWO_PLAYERS) &&
                        !(self_play && problem.environment->varies());
  return solvable ? &problem : nullptr;
}

GradingSpec parse_grading(const Node& node, const JobSpec& job, ComponentParser& parser,
                          const CrashHistory& crash_history) {
  GradingSpec spec{.is_explicit = static_cast<bool>(node), .run_count = job.run_count};
  if (node.json().is_object()) {
    node.reject_unknown_keys(get_keys("grading"));
    if (node["runs"]) spec.run_count = node["runs"].as_integer(0);
    spec.times = parse_times(node, job.budget);
    spec.weigh_by_visits =
        node["weights"] && node["weights"].as_choice(get_choices("grading", "weights")) == "visits";
  } else if (node) {
    if (!node.json().is_boolean()) node.fail_expected("true, false or an object");
    if (!node.as_boolean()) spec.run_count = 0;
  }
  if (spec.run_count == 0) return spec;
  if (spec.is_explicit && !job.environment().has_model())
    node.fail(job.environment().name() + " has no model to grade against");
  const Problem* problem = find_gradable_problem(job);
  if (problem == nullptr) return spec;
  const auto status = try_grading({WorkStage::configure_grader, job.id}, crash_history, [&] {
    spec.planner = parser.get_default_planner(node, *problem);
  });
  if (!status) spec.planner_error = status.error();
  return spec;
}

std::shared_ptr<const SavedTables> load_initial_tables(const Node& path, const Agent& agent) {
  auto saved = std::make_shared<SavedTables>(read_table_file(path, agent.problem().spaces()));
  const std::uint64_t kinds = (saved->tables.values.empty() ? 0 : RLHOST_STATE_VALUES) |
                              (saved->tables.action_values.empty() ? 0 : RLHOST_ACTION_VALUES);
  if ((agent.tables.writable & kinds) == 0)
    path.fail(agent.name() + " cannot start from the values in this file");
  return saved;
}

void validate_budget(const Node& manifest, const JobSpec& job) {
  const Problem& problem = job.problem();
  if (job.agent->is_learner() && job.budget.count == 0)
    manifest.fail(job.agent->name() + " is a learner, so give the `episodes` or `steps` of a run");
  if (problem.criterion.average != 0 && problem.terminates()) {
    const std::string cause =
        problem.environment->name() +
        " has episodes that end, and the average reward counts all that follows as 0";
    if (job.budget.count > 0)
      manifest["average"].fail(cause + ", but a run resets the environment after each episode");
    log_warning(cause);
  }
  if (!job.agent->is_learner() && job.budget.counts_episodes && problem.step_limit == 0 &&
      problem.spaces().has_trait(RLHOST_VARIES_OVER_TIME)) {
    job.agent->entry().fail(
        "a planner follows its initial policy, which may never terminate after the environment "
        "changes; give "
        "a `step_limit`");
  }
}

}  // namespace

JobSpec parse_job(const JobEntry& entry, ComponentParser& parser,
                  const CrashHistory& crash_history) {
  const auto& [identity, manifest, agent, shared_point] = entry;
  parser.set_shared_point(shared_point);
  const Problem problem = parser.parse_problem(manifest);
  JobSpec job{identity};
  if (manifest["runs"]) job.run_count = manifest["runs"].as_integer(1);
  job.agent = parser.parse_agent(agent, problem, job.seed);
  job.budget = parse_budget(manifest, problem);
  validate_budget(manifest, job);
  if (!job.agent->is_learner() && job.agent->policy() != nullptr)
    get_stage_count(*job.agent->policy(), problem.criterion, agent);
  if (agent["start_from"]) job.start_from = load_initial_tables(agent["start_from"], *job.agent);
  job.evaluation = parse_evaluation(manifest, job, parser);
  job.grading = parse_grading(manifest["grading"], job, parser, crash_history);
  if (manifest["keep"]) job.kept_run_count = manifest["keep"].as_integer(1, 10'000);
  job.snapshot_times = parse_time_list(manifest["snapshots"], job.budget);
  return job;
}

}  // namespace rlhost::framework
