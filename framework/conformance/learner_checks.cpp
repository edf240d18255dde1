// The checks of a learner's actions and estimates. They assume no learning speed: the step count
// quadruples at each stage, and a check passes as soon as the estimates are correct.
#include <algorithm>
#include <array>
#include <cmath>
#include <format>
#include <ranges>

#include "framework/conformance/test_harness.hpp"
#include "framework/rollout/agent_tables.hpp"

namespace rlhost::framework::conformance {
namespace {

constexpr std::uint64_t value_tables = RLHOST_STATE_VALUES | RLHOST_ACTION_VALUES;
constexpr rlhost_criterion discounted_criterion{0.75, 0, 0};

/// Trains runs of an agent on a probe with at most two states and two actions.
class ProbeTrainer {
 public:
  explicit ProbeTrainer(const TestCase& test_case)
      : agent_(*test_case.agent),
        environment_only_{test_case.problem},
        harness_(test_case, {.lane_count = run_count}),
        queries_(environment_only_, {.lane_count = 32}) {
    report_current_case(test_case.description);
    queries_.stagger_lanes();
  }

  /// Trains until each (state, value) pair of `expected` is estimated within `tolerance`.
  void require_values(const std::vector<std::pair<int, double>>& expected, double tolerance,
                      const char* cause) {
    train_until_correct(cause, [&]() -> std::string {
      for (const auto& [state, value] : expected) {
        if (const double actual = get_mean_value(state); !(std::abs(actual - value) <= tolerance))
          return std::format("the value of state {} is {:.4g}, expected {:.4g}", state, actual,
                             value);
      }
      return "";
    });
  }

  /// Trains until `best_actions[s]` has probability at least 0.75 in each state s: under the policy
  /// that the host would grade, or if there is none, among the actions of the last stage.
  void require_actions(const std::vector<int>& best_actions, const char* cause) {
    const bool is_graded = agent_.has_final_policy() && !uses_search(harness_.test_case);
    train_until_correct(cause, [&]() -> std::string {
      for (const auto [state, action] : std::views::enumerate(best_actions)) {
        const auto& counts = action_counts_[state];
        const double probability = is_graded ? get_final_probability(state, action)
                                             : counts[action] / max(counts[0] + counts[1], 1.0);
        if (probability >= 0.75) continue;
        return std::format(
            "the {} policy takes the best action, {}, with probability {:.4g} in state {}",
            is_graded ? "final" : "behaviour", action, probability, state);
      }
      return "";
    });
  }

 private:
  static constexpr std::int64_t run_count = 16;

  /// Trains until `find_error` returns "" after two consecutive stages, which excludes an estimate
  /// that only crosses the correct value.
  void train_until_correct(const char* cause, const std::function<std::string()>& find_error) {
    const bool is_slow = uses_search(harness_.test_case);
    const std::int64_t max_steps = is_slow ? 1 << 8 : 1 << 18;
    bool was_correct = false;
    for (std::int64_t step = 0, stage_end = is_slow ? 8 : 64;; stage_end *= 4) {
      action_counts_ = {};
      for (; step < stage_end; ++step) run_counted_step();
      const std::string error = find_error();
      if (error.empty() && was_correct) return;
      was_correct = error.empty();
      if (!was_correct && step >= max_steps) fail(text("after ", step, " steps, ", error), cause);
    }
  }

  void run_counted_step() {
    harness_.reset_lanes();
    harness_.select_actions();
    for (std::int64_t lane = 0; lane < run_count; ++lane) {
      const std::int64_t state = get_probe_state(harness_.spaces, harness_.batch, lane);
      action_counts_[state][get_probe_action(harness_.spaces, harness_.batch, lane)] += 1;
    }
    harness_.apply_actions();
  }

  [[nodiscard]] std::int64_t find_query_lane(std::int64_t state) const {
    std::int64_t lane = 0;
    while (get_probe_state(queries_.spaces, queries_.batch, lane) != state) ++lane;
    return lane;
  }

  /// Returns the mean over the runs. Without state values, it weights the action values by the
  /// biased policy for a prediction method, and otherwise takes their maximum.
  [[nodiscard]] double get_mean_value(std::int64_t state) const {
    const std::int64_t query = find_query_lane(state);
    double sum = 0;
    for (std::int64_t lane = 0; lane < run_count; ++lane) {
      if (agent_.exports(RLHOST_STATE_VALUES)) {
        sum += harness_.read_table(lane, RLHOST_STATE_VALUES, queries_)[query];
        continue;
      }
      const std::vector<double> table = harness_.read_table(lane, RLHOST_ACTION_VALUES, queries_);
      const double* q = &table[query * harness_.spaces.actions()];
      const double weight = agent_.tables.predicts != 0 ? policy_bias : (q[0] > q[1] ? 1 : 0);
      sum +=
          queries_.batch.get_legal_actions(query)(0) ? weight * q[0] + (1 - weight) * q[1] : q[1];
    }
    return sum / run_count;
  }

  [[nodiscard]] double get_final_probability(std::int64_t state, int action) const {
    const std::int64_t query = find_query_lane(state);
    double sum = 0;
    for (std::int64_t lane = 0; lane < run_count; ++lane) {
      if (harness_.spaces.actions() == 0) {
        const double real_action = harness_.read_table(lane, RLHOST_FINAL_ACTION, queries_)[query];
        sum += (real_action >= 0) == (action == 1) ? 1 : 0;
        continue;
      }
      std::array<double, 2> probabilities{};
      FinalPolicy(agent_, harness_.agent_runs.self, lane)
          .get_probabilities(queries_.batch, query, 0, probabilities.data());
      sum += probabilities.at(action);
    }
    return sum / run_count;
  }

  const Agent& agent_;
  TestCase environment_only_;
  TestHarness harness_, queries_;
  std::array<std::array<double, 2>, 2> action_counts_{};  // By state and action.
};

std::vector<TestCase> make_cases_or_skip(const PluginUnderTest& plugin, Probe probe,
                                         const std::vector<ProbeObjective>& objectives) {
  std::vector<TestCase> cases = plugin.make_probe_cases(probe, objectives);
  if (cases.empty()) skip(plugin.rejection_reason());
  return cases;
}

/// Skips the check if the agent's declarations show that it neither learns nor plans.
void skip_unless_learning(const TestCase& test_case) {
  const Agent& agent = *test_case.agent;
  if (agent.policy() != nullptr && agent.tables.readable == 0 && !uses_search(test_case))
    skip("the agent follows a given policy and exports no tables");
  const bool plans = agent.needs(RLHOST_NEEDS_MODEL | RLHOST_NEEDS_SIMULATOR);
  if (TestHarness(test_case, {}).agent_runs.learn == nullptr && !plans)
    skip("the agent has no learn function");
}

/// All legal actions of `probe` must be equivalent, so that `expected` holds for every method.
void require_start_value(const PluginUnderTest& plugin, Probe probe,
                         const ProbeObjective& objective, double expected, const char* cause) {
  std::vector<TestCase> cases = make_cases_or_skip(plugin, probe, {objective});
  std::erase_if(cases, [&](const TestCase& test_case) {
    return !test_case.agent->exports(value_tables) ||
           (probe == Probe::toll && !test_case.problem.spaces().masked());
  });
  if (cases.empty()) skip("the agent exports no values");
  for (const TestCase& test_case : cases) {
    if (uses_search(test_case)) skip("the agent's values come from a search");
    skip_unless_learning(test_case);
    ProbeTrainer(test_case).require_values({{0, expected}}, std::abs(expected) / 4, cause);
  }
}

void validate_policy(const TestHarness& harness, std::int64_t lane, const TestHarness& queries) {
  const std::vector<double> policy = harness.read_table(lane, RLHOST_FINAL_POLICY, queries);
  for (const auto row : policy | std::views::chunk(harness.spaces.actions())) {
    const double sum = std::ranges::fold_left(row, 0.0, std::plus());
    const double minimum = std::ranges::min(row);
    if (std::abs(sum - 1) <= 1e-6 && minimum >= 0) continue;
    harness.fail_at(
        lane,
        std::format("the legal actions' probabilities sum to {:.4g}, with minimum {:.4g}", sum,
                    minimum),
        "tied actions do not share the probability, or illegal actions receive some");
  }
}

void validate_final_action(const TestHarness& harness, std::int64_t lane,
                           const TestHarness& queries) {
  const std::vector<double> actions = harness.read_table(lane, RLHOST_FINAL_ACTION, queries);
  for (const auto [i, action] : std::views::enumerate(actions)) {
    const rlhost_interval& x =
        harness.spaces.real_action()[i % harness.spaces.real_action().size()];
    if (action >= x.low && action <= x.high) continue;
    harness.fail_at(lane, std::format("final action {} is outside [{}, {}]", action, x.low, x.high),
                    "the agent does not clip its action to the bounds");
  }
}

/// Requires that a value written to lane 1's table is read back there, and that lane 0 is
/// unchanged.
void validate_table_write(const TestCase& test_case, std::uint64_t kind,
                          const TestHarness& queries) {
  constexpr double written = 0.375;
  TestHarness harness(test_case, {.lane_count = 2});
  const std::vector<double> other_lane = harness.read_table(0, kind, queries);
  const std::vector<double> values(other_lane.size(), written);
  call_plugin(test_case.agent->tables.write, harness.agent_runs.self, 1, kind, &queries.batch,
              values.data());
  const std::int64_t width = std::ssize(values) / queries.batch.lanes;
  for (const auto [i, value] : std::views::enumerate(harness.read_table(1, kind, queries))) {
    const bool is_legal = kind == RLHOST_STATE_VALUES ||
                          queries.batch.get_legal_actions(i / width)(static_cast<int>(i % width));
    if (!is_legal || std::abs(value - written) <= 1e-6) continue;
    fail(std::format("a value was set to {}, and read back as {}", written, value),
         "`write` and `read` use different table layouts");
  }
  const auto are_identical = [](double a, double b) { return bits_of(a) == bits_of(b); };
  if (!std::ranges::equal(other_lane, harness.read_table(0, kind, queries), are_identical))
    fail("writing the table of lane 1 changed that of lane 0", "the lanes share their table");
}

}  // namespace

void check_agent_actions(const TestCase& test_case) {
  TestHarness harness(test_case, {.lane_count = max_lane_count, .record = true});
  harness.run_steps(get_recorded_step_count(test_case));
  harness.batch.lanes = max_lane_count - 5;
  harness.run_steps();
}

void check_tables(const PluginUnderTest& plugin) {
  bool has_exports = false;
  for (const TestCase& test_case : plugin.make_cases()) {
    const Agent& agent = *test_case.agent;
    has_exports = has_exports || agent.tables.readable != 0 || agent.gauges;
    report_current_case(test_case.description);
    const TestCase environment_only{test_case.problem};
    TestHarness queries(environment_only, {.lane_count = 8});
    queries.stagger_lanes();
    const bool discrete = test_case.problem.spaces().actions() > 0;
    const std::int64_t step_count = get_recorded_step_count(test_case);
    TestHarness harness(test_case, {.lane_count = 3});
    for (std::int64_t step = 0; step <= step_count; ++step, harness.run_steps()) {
      if (step % (step_count / 2) != 0) continue;
      harness.read_exports(false);
      if (discrete && agent.exports(RLHOST_FINAL_POLICY)) validate_policy(harness, 2, queries);
      if (!discrete && agent.exports(RLHOST_FINAL_ACTION))
        validate_final_action(harness, 2, queries);
    }
    for (const std::uint64_t kind : {RLHOST_STATE_VALUES, RLHOST_ACTION_VALUES}) {
      if (agent.exports(agent.tables.writable & kind))
        validate_table_write(test_case, kind, queries);
    }
  }
  if (!has_exports) skip("the agent exports no tables and no gauges");
}

void check_learning(const PluginUnderTest& plugin) {
  const char* cause =
      "the update has the wrong sign, state or action, or the agent never explores; an agent that "
      "is not meant to learn can be checked with --skip learning";
  const std::vector<TestCase> cases = plugin.make_probe_cases(Probe::detour, list_objectives());
  for (const TestCase& test_case : cases) {
    skip_unless_learning(test_case);
    ProbeTrainer trainer(test_case);
    const auto& [problem, agent, description] = test_case;
    if (agent->tables.predicts == 0) {
      trainer.require_actions({1, 0}, cause);
      continue;
    }
    if (agent->policy() == nullptr || !agent->exports(value_tables) || !problem.terminates() ||
        problem.spaces().has_trait(RLHOST_TWO_PLAYERS)) {
      skip("the agent predicts something other than a given policy's single-player return");
    }
    const double start_value =
        policy_bias * 0.2 + (1 - policy_bias) * problem.criterion.discount * policy_bias;
    trainer.require_values({{1, policy_bias}, {0, start_value}}, 0.08,
                           "the agent ignores the given policy, or its update target is wrong");
  }
  if (!cases.empty()) return;
  for (const int best_action : {0, 1}) {
    const Probe probe = best_action == 0 ? Probe::left_arm : Probe::right_arm;
    for (const TestCase& test_case : make_cases_or_skip(plugin, probe, list_objectives())) {
      skip_unless_learning(test_case);
      if (test_case.agent->tables.predicts != 0) skip("the agent predicts only for a single state");
      ProbeTrainer(test_case).require_actions({best_action}, cause);
    }
  }
}

void check_termination(const PluginUnderTest& plugin) {
  require_start_value(plugin, Probe::prize, {discounted_criterion, 7}, 1,
                      "the only step has reward 1 and terminates. A larger value means that the "
                      "agent bootstraps after termination, and a smaller one a wrong update");
}

void check_truncation(const PluginUnderTest& plugin) {
  const char* cause =
      "truncation is treated as termination. After truncation the target must include the last "
      "observation's value; a method that cannot bootstrap declares RLHOST_NEEDS_EPISODES";
  const TestCase first = plugin.make_cases().front();
  if (first.agent->needs(RLHOST_NEEDS_ONE_STATE)) skip("a bandit method does not bootstrap");
  if (uses_search(first)) skip("a search stops at the end of the episode");
  if (first.agent->needs(RLHOST_NEEDS_EPISODES))
    skip("the agent needs terminating episodes, so it may treat a truncated return as complete");
  // Reward 1 on every step has value 4, but at most 1.75 if the return stops after two steps.
  if (first.agent->exports(value_tables))
    return require_start_value(plugin, Probe::prize, {discounted_criterion, 2, true}, 4, cause);
  // Reward 0.75 on every step is better than 1 once, unless the return stops after one step.
  for (const auto& test_case :
       make_cases_or_skip(plugin, Probe::annuity, {{discounted_criterion, 1}})) {
    skip_unless_learning(test_case);
    ProbeTrainer(test_case).require_actions({1}, cause);
  }
}

void check_masks(const PluginUnderTest& plugin) {
  require_start_value(plugin, Probe::toll, {discounted_criterion, 7}, -0.75,
                      "the next state's only legal action has reward -1, so a maximum or a mean "
                      "includes the value of an illegal action");
}

}  // namespace rlhost::framework::conformance
