// A run must depend only on its seed. Each check here executes the same runs in two ways, and
// compares their traces bit for bit.
#include <format>
#include <future>
#include <ranges>

#include "framework/conformance/test_harness.hpp"

namespace rlhost::framework::conformance {
namespace {

/// This count covers two SIMD vectors of eight lanes and a remainder.
constexpr std::int64_t default_lane_count = 19;

using Traces = std::vector<Trace>;                           ///< In the order of the run indices.
using PerturbationHook = std::function<void(TestHarness&)>;  ///< Is called after every step.

/// Later runs are shorter, so lanes become inactive as in a study, but without requiring a swap.
Traces record_runs(const TestCase& test_case, std::int64_t lane_count = default_lane_count,
                   std::int64_t first_run = 0, const PerturbationHook& perturb = {}) {
  const std::int64_t max_steps = get_recorded_step_count(test_case);
  TestHarness harness(test_case,
                      {.lane_count = lane_count, .first_run = first_run, .record = true});
  while (harness.batch.lanes > 0) {
    harness.run_steps();
    if (perturb) perturb(harness);
    for (std::int64_t lane = harness.batch.lanes; lane-- > 0;) {
      const TestHarness::Lane& run = harness.lanes[lane];
      if (run.step_count < max_steps - max_steps * run.run_index / (2 * max_lane_count)) continue;
      if (lane != --harness.batch.lanes) harness.swap_lanes(lane, harness.batch.lanes);
    }
  }
  harness.read_exports(true);
  Traces traces(lane_count);
  for (auto& run : harness.lanes) traces[run.run_index - first_run] = std::move(run.trace);
  return traces;
}

/// `actual` holds a range of the runs in `baseline`, which starts at `first_run`.
void require_equal_traces(const Traces& baseline, const Traces& actual, const char* condition,
                          const char* cause, std::int64_t first_run = 0) {
  for (const auto& [offset, trace] : std::views::enumerate(actual)) {
    const std::int64_t index = find_mismatch(baseline[first_run + offset], trace);
    if (index < 0) continue;
    const TraceEntry& expected = baseline[first_run + offset].at(index);
    fail(std::format("run {}, step {}: {} was {}, but {} {}", first_run + offset, expected.step,
                     expected.name, expected.format(), trace.at(index).format(), condition),
         cause);
  }
}

void require_unaffected(const TestCase& test_case, const PerturbationHook& perturb,
                        const char* condition, const char* cause) {
  const Traces baseline = record_runs(test_case);
  const Traces perturbed = record_runs(test_case, default_lane_count, 0, perturb);
  require_equal_traces(baseline, perturbed, condition, cause);
}

}  // namespace

void check_determinism(const PluginUnderTest& plugin) {
  const std::vector<TestCase> duplicates = plugin.make_cases();
  for (const auto& [i, test_case] : std::views::enumerate(plugin.make_cases())) {
    report_current_case(test_case.description);
    const Traces baseline = record_runs(test_case);
    for (const TestCase* repeated : {&std::as_const(test_case), &duplicates.at(i)}) {
      require_equal_traces(baseline, record_runs(*repeated), "in a second run with the same seed",
                           "randomness from outside the seed (rand, a clock, an address), an "
                           "uninitialised variable, or a static variable that outlives the run");
    }
  }
}

void check_instances(const PluginUnderTest& plugin) {
  const std::vector<TestCase> duplicates = plugin.make_cases();
  for (const auto& [i, test_case] : std::views::enumerate(plugin.make_cases())) {
    report_current_case(test_case.description);
    std::optional<TestHarness> same_object, other_object;
    std::int64_t call_count = 0;
    const auto interleave = [&](TestHarness&) {
      if (call_count++ % 5 == 0) {
        same_object.emplace(test_case, TestHarness::Options{3, 100 + call_count});
        other_object.emplace(duplicates.at(i), TestHarness::Options{2, 200 + call_count});
      }
      if (same_object) same_object->run_steps();
      if (other_object) other_object->run_steps();
    };
    require_unaffected(test_case, interleave, "while other runs were created, stepped and released",
                       "per-run state is in a global, a static or the configured object");
  }
}

void check_lanes(const TestCase& test_case) {
  const char* cause =
      "the lanes share a random stream, a counter or a table, or a lane uses its own index or the "
      "first lane's seed";
  const Traces baseline = record_runs(test_case, max_lane_count);
  require_equal_traces(baseline, record_runs(test_case, default_lane_count, 5),
                       "in another lane of a smaller batch", cause, 5);
  for (const std::int64_t run : {0, 1, 8, 63})
    require_equal_traces(baseline, record_runs(test_case, 1, run), "in a batch of 1", cause, run);
}

void check_swap(const TestCase& test_case) {
  Random random = Random::seeded(0);
  const auto swap_random_lanes = [&](TestHarness& harness) {
    const std::int64_t a = random.below(harness.batch.lanes);
    const std::int64_t b = random.below(harness.batch.lanes);
    if (a != b) harness.swap_lanes(a, b);
  };
  require_unaffected(test_case, swap_random_lanes, "after lanes were swapped",
                     "`swap` omits state such as the random stream, a counter or the last action");
}

void check_threads(const TestCase& test_case) {
  // The threads run before the baseline, so that they also race on any lazy initialisation.
  std::array<std::future<Traces>, 3> futures;
  for (auto& future : futures)
    future = std::async(std::launch::async, [&] { return record_runs(test_case); });
  for (const auto& future : futures) future.wait();
  const Traces baseline = record_runs(test_case);
  for (auto& future : futures) {
    require_equal_traces(baseline, future.get(), "while other threads executed other runs",
                         "a static or a member of the configured object is used as scratch space");
  }
}

void check_reading(const TestCase& test_case) {
  const Environment& environment = *test_case.problem.environment;
  const std::int64_t interval = get_recorded_step_count(test_case) / 4;
  const auto read_state = [&](TestHarness& harness) {
    if (harness.lanes[0].step_count % interval != 1) return;
    harness.read_exports(false);
    if (test_case.agent != nullptr) return;
    const EnvironmentRuns& runs = harness.environment_runs;
    for (std::int64_t lane = 0; environment.draw && lane < harness.batch.lanes; ++lane) {
      const char* drawing = nullptr;
      call_plugin(environment.draw->draw, runs.self, &harness.batch, lane, &drawing);
      if (drawing == nullptr) fail("`draw` returned no text", "it does not set its output");
    }
    if (environment.has_model() && environment.varies())
      std::ignore = environment.get_model(runs, 0);
    if (!environment.copy) return;
    TestHarness copies(test_case, {.lane_count = harness.batch.lanes, .first_run = 100});
    copies.copy_lanes(harness);
    copies.run_steps();
  };
  require_unaffected(test_case, read_state,
                     test_case.agent ? "after its tables and gauges were read"
                                     : "after it was drawn, copied, or had gauges or a model read",
                     "reading consumes the run's random stream, for example to break a tie, or "
                     "modifies or shares state that the run uses");
}

}  // namespace rlhost::framework::conformance
