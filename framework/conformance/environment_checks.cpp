// The checks of an environment that need no model.
#include <algorithm>
#include <array>
#include <format>
#include <ranges>

#include "framework/conformance/sequential_tests.hpp"
#include "framework/conformance/test_harness.hpp"

namespace rlhost::framework::conformance {
namespace {

void run_random_steps(const TestCase& test_case, Strictness strictness) {
  TestHarness harness(test_case,
                      {.lane_count = max_lane_count, .record = true, .strictness = strictness});
  const std::int64_t step_count = 2 * get_recorded_step_count(test_case);
  for (std::int64_t step = 0; step < step_count; ++step) {
    if (step == step_count / 2) harness.batch.lanes = max_lane_count - 5;
    harness.run_steps();
    for (TestHarness::Lane& lane : harness.lanes) lane.trace.clear();
  }
  harness.read_exports(false);
}

constexpr std::int64_t window_steps = 16;
constexpr const char* incomplete_copy_cause =
    "`copy` omits part of the state, or the copy shares it through a pointer";

/// Returns each lane's trace over the next `window_steps` steps.
std::vector<Trace> record_window(TestHarness& harness) {
  harness.run_steps(window_steps);
  const auto take_trace = [](TestHarness::Lane& lane) { return std::exchange(lane.trace, {}); };
  return harness.lanes | std::views::transform(take_trace) | std::ranges::to<std::vector>();
}

/// A run and two copies of it have the same transition distribution and independent random streams.
/// So at the first difference between their traces, the run is the outlier with probability 1/3.
struct ExchangeabilityTest {
  std::int64_t mismatch_count = 0;
  FrequencyTest outliers;

  void add_traces(const Trace& original, const Trace& first, const Trace& second) {
    const std::size_t i =
        std::min(as_word(find_mismatch(original, first)), as_word(find_mismatch(first, second)));
    if (i >= original.size()) return;
    ++mismatch_count;
    std::array values{original[i].value(), first.at(i).value(), second.at(i).value()};
    std::ranges::sort(values);
    const double skew = (values[2] - values[1]) - (values[1] - values[0]);
    if (!(skew > 0 || skew < 0)) return;
    const bool is_original = original[i].value() == values[skew > 0 ? 2 : 0];
    if (!outliers.rejects_after(is_original ? 1 : 0, is_original ? 1.0 / 3 : 2.0 / 3)) return;
    fail(std::format("where a run and two copies first differed under the same actions, the run "
                     "was the outlier in {} of {} cases, expected 1/3; most recently at step {}, "
                     "where {} was {} against {} and {}",
                     outliers.counts[1], outliers.sample_count, original[i].step, original[i].name,
                     original[i].format(), first[i].format(), second[i].format()),
         incomplete_copy_cause);
  }
};

/// Returns whether most runs change with the environment's seed, given the same actions.
bool is_stochastic(const TestCase& test_case) {
  TestHarness first(test_case, {.lane_count = max_lane_count, .record = true});
  TestHarness second(test_case,
                     {.lane_count = max_lane_count, .first_run = max_lane_count, .record = true});
  second.lanes = first.lanes;
  const std::vector<Trace> traces = record_window(first);
  const std::vector<Trace> reseeded = record_window(second);
  const auto mismatches = std::views::zip_transform(find_mismatch, traces, reseeded);
  return std::ranges::count(mismatches, -1) < max_lane_count / 2;
}

}  // namespace

void check_steps(const TestCase& test_case) { run_random_steps(test_case, Strictness::steps); }
void check_observations(const TestCase& test_case) {
  run_random_steps(test_case, Strictness::observations);
}
void check_legal_actions(const TestCase& test_case) {
  run_random_steps(test_case, Strictness::actions);
}

void check_policies(const TestCase& test_case) {
  const auto& extension = test_case.problem.environment->policies;
  if (!extension) skip("the environment has no named policies");
  const rlhost_policies_extension& policies = *extension;
  TestHarness harness(test_case, {.lane_count = max_lane_count});
  for (int step = 0; step < 64; ++step, harness.run_steps()) {
    harness.reset_lanes();
    for (std::int64_t i = 0; i < max_lane_count * detail::get_list_length(policies.names); ++i) {
      const std::int64_t lane = i % max_lane_count, policy = i / max_lane_count;
      const std::int64_t state = harness.batch.state[lane], time = harness.lanes[lane].episode_time;
      std::int64_t action = -1, repeated = -1;
      call_plugin(policies.act, harness.environment.self(), policy, state, time, &action);
      const auto describe_choice = [&] {
        return std::format("in state {}, the policy '{}' chose action {}",
                           harness.spaces.state_name(state), policies.names[policy], action);
      };
      if (action < 0 || action >= harness.spaces.actions() ||
          !harness.batch.get_legal_actions(lane)(static_cast<int>(action))) {
        fail(describe_choice() + ", which is not legal",
             "a policy must be defined in every state, including those that it never reaches");
      }
      call_plugin(policies.act, harness.environment.self(), policy, state,
                  policies.timed[policy] != 0 ? time : 0, &repeated);
      if (repeated == action) continue;
      fail(std::format("{} and then action {}", describe_choice(), repeated),
           "the policy is stochastic, or depends on the time and is not declared `timed`");
    }
  }
}

void check_copy(const TestCase& test_case) {
  const auto& extension = test_case.problem.environment->copy;
  if (!extension) skip("the environment has no copy extension");
  const auto redraw_hidden = extension->redraw_hidden;
  std::int64_t batch_count = 0;
  const auto make_harness = [&] {
    const std::int64_t run = max_lane_count * batch_count++;
    return TestHarness(test_case, {.lane_count = max_lane_count, .first_run = run, .record = true});
  };
  // State that `copy` omits keeps its value in the target. Two new targets then agree on counters,
  // and a reused target agrees with itself on values that are drawn once per run.
  TestHarness original = make_harness();
  TestHarness reused = make_harness();
  const auto record_copy = [&](auto&& target) {
    target.copy_lanes(original);
    try {
      return record_window(target);
    } catch (const CheckFailed& failure) {
      fail("in a copy of " + failure.message, incomplete_copy_cause);
    }
  };
  std::array<ExchangeabilityTest, 2> tests;
  for (std::int64_t round = 0; round < get_recorded_step_count(test_case) / window_steps; ++round) {
    std::array<std::vector<Trace>, 2> copies;
    for (auto& copy : copies)
      copy = round % 2 == 0 ? record_copy(reused) : record_copy(make_harness());
    const std::vector<Trace> traces = record_window(original);
    for (std::int64_t lane = 0; lane < max_lane_count; ++lane)
      tests[round % 2].add_traces(traces[lane], copies[0][lane], copies[1][lane]);
  }
  if (redraw_hidden != nullptr) {
    original.reset_lanes();
    reused.copy_lanes(original);
    for (std::int64_t lane = 0; lane < max_lane_count; ++lane)
      call_plugin(redraw_hidden, reused.environment_runs.self, lane);
    reused.run_steps(window_steps);
  } else if (tests[0].mismatch_count + tests[1].mismatch_count == 0 &&
             !original.spaces.has_trait(RLHOST_VARIES_BY_RUN) && is_stochastic(test_case)) {
    fail("runs depend on their seeds, but every copy repeated its original's random outcomes",
         "`copy` copies the random stream, which reveals future outcomes to a search; or each run "
         "draws its own dynamics and RLHOST_VARIES_BY_RUN is not declared");
  }
}

}  // namespace rlhost::framework::conformance
