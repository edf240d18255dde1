// Steps a batch as the host does, validates every value that a plugin writes, and can record them.
// The loop is deliberately independent of plugin_api/stepper.hpp: it must validate between plugin
// calls, and must not share the assumptions or the defects of the host's own loop.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "framework/conformance/checks.hpp"
#include "framework/rollout/simulator.hpp"

namespace rlhost::framework::conformance {

/// One value that a run produced.
struct TraceEntry {
  std::int64_t step;
  const char* name;
  std::uint64_t bits;
  bool is_real;

  [[nodiscard]] double value() const { return is_real ? real_from_bits(bits) : as_index(bits); }
  [[nodiscard]] std::string format() const {
    return is_real ? text(value()) : text(as_index(bits));
  }
};
using Trace = std::vector<TraceEntry>;

/// The largest batch that the host creates.
inline constexpr std::int64_t max_lane_count = 64;

/// The last rule that is enforced. Violating a later one only abandons the episode.
enum class Strictness { steps, observations, actions };

class TestHarness {
 public:
  struct Options {
    std::int64_t lane_count = 1;
    std::int64_t first_run = 0;  ///< A run's index determines its seeds.
    bool record = false;         ///< Records traces and detects forbidden writes.
    Strictness strictness = Strictness::actions;
  };

  /// The state of a run outside the plugins.
  struct Lane {
    std::int64_t run_index;
    Random random;                   ///< Draws start states, and actions if there is no agent.
    std::int64_t max_episode_steps;  ///< Applies only if there is no agent.
    bool sticky_actions;             ///< Random actions mostly repeat, to reach distant states.
    std::int64_t step_count = 0, episode_time = 0;
    bool needs_reset = true;
    Trace trace{};
  };

  /// Keeps a reference to `tested`.
  TestHarness(const TestCase& tested, const Options& options);
  TestHarness(const TestHarness&) = delete;
  TestHarness& operator=(const TestHarness&) = delete;

  /// Starts an episode in each active lane that has none.
  void reset_lanes();
  void select_actions();
  /// Steps the environment and then calls the agent's learn function.
  void apply_actions();
  /// Calls the three functions above, `count` times.
  void run_steps(std::int64_t count = 1);

  void swap_lanes(std::int64_t a, std::int64_t b);
  /// Copies every lane of `source`, including the stream that draws its random actions.
  void copy_lanes(const TestHarness& source);
  /// Steps each lane a different number of times, which gives varied observations for read_table.
  void stagger_lanes();

  /// Returns the validated table `kind` of the agent's `lane`, with a row per lane of `queries`.
  [[nodiscard]] std::vector<double> read_table(std::int64_t lane, std::uint64_t kind,
                                               const TestHarness& queries) const;
  /// Validates the gauges and tables of every lane, and optionally appends them to its trace.
  void read_exports(bool append_to_trace);
  /// Calls fail with a prefix such as "run 3, step 17: " before `message`.
  [[noreturn]] void fail_at(std::int64_t lane, const std::string& message, const char* cause) const;

  const TestCase& test_case;
  const Environment& environment;
  const Spaces& spaces;
  Batch batch;
  std::vector<Lane> lanes;
  EnvironmentRuns environment_runs;
  AgentRuns agent_runs;
  /// If this is not empty, episodes start in these states through the start extension.
  std::vector<std::int64_t> start_states;
  /// Is called after each reset of a lane, even if the episode terminated at once.
  std::function<void(std::int64_t lane)> on_reset;

 private:
  /// A view of one of the batch's arrays, all of which have 8-byte elements.
  struct Array {
    enum Group { observation = 1, status = 2, outcome = 4, action = 8, all = 15 };
    const char* name;
    std::byte* data;
    std::int64_t width;
    bool is_real;
    Group group;

    [[nodiscard]] std::uint64_t get_bits(std::int64_t index) const;
  };

  void register_arrays();
  void select_random_action(std::int64_t lane);
  /// Runs `call`, which may write only `groups` of `listed_lanes` (if null, of the active lanes).
  void monitor_call(const char* function, int groups, const std::vector<std::int64_t>* listed_lanes,
                    const auto& call);
  void poison_outcome(std::int64_t lane);
  void validate_outcome(std::int64_t lane, const char* function) const;
  /// Returns whether the episode can continue.
  [[nodiscard]] bool validate_observation(std::int64_t lane) const;
  void record_arrays(std::int64_t lane, int groups);

  Options options_;
  std::vector<Array> arrays_;
  std::optional<Simulator> simulator_;
};

/// Returns whether the agent searches, which makes a step thousands of times slower.
inline bool uses_search(const TestCase& test_case) {
  return test_case.agent != nullptr && test_case.agent->needs(RLHOST_NEEDS_SIMULATOR);
}

/// Returns the length of a recorded run, which is shorter for slow steps or large observations.
std::int64_t get_recorded_step_count(const TestCase& test_case);

/// Returns the index of the first difference, or -1. A proper prefix differs at its end.
std::int64_t find_mismatch(const Trace& a, const Trace& b);

}  // namespace rlhost::framework::conformance
