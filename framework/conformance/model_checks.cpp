// The checks of an environment's model, and of its sampled transitions against that model.
#include <algorithm>
#include <cmath>
#include <map>

#include "framework/base/error.hpp"
#include "framework/conformance/sequential_tests.hpp"
#include "framework/conformance/test_harness.hpp"

namespace rlhost::framework::conformance {
namespace {

const Environment& skip_unless_modelled(const TestCase& test_case) {
  if (!test_case.problem.environment->has_model()) skip("the environment has no model");
  return *test_case.problem.environment;
}

std::string describe_pair(const Spaces& spaces, const Model& model, std::int64_t s,
                          std::int64_t pair) {
  return std::format("action {} in state {}", spaces.action_name(model.action[pair]),
                     spaces.state_name(model.observation[s]));
}

/// Returns whether the values are strictly increasing and in [0, `limit`).
bool are_sorted_indices(const auto* begin, const auto* end, std::int64_t limit) {
  return begin == end || (*begin >= 0 && end[-1] < limit &&
                          std::adjacent_find(begin, end, std::greater_equal()) == end);
}

void require_distribution(std::span<const double> probabilities, bool allow_zero,
                          const auto& describe) {
  long double sum = 0;
  for (const double p : probabilities) {
    if (!(allow_zero ? p >= 0 : p > 0))
      fail(text(describe(), " has an outcome of probability ", p),
           "an impossible outcome is listed");
    sum += p;
  }
  if (std::abs(sum - 1) <= 1e-9) return;
  fail(std::format("the probabilities of {} sum to {}", describe(), static_cast<double>(sum)),
       "an outcome is missing or duplicated, or the mass of a truncated tail was dropped");
}

void validate_model(const Spaces& spaces, const Model& model) {
  const char* cause = "the arrays are not in the compressed sparse row format of abi.h";
  if (!are_sorted_indices(model.observation, model.observation + model.states, spaces.states()))
    fail("`observation` is not strictly increasing within the declared state space", cause);
  const auto require_offsets = [&](const char* name, const auto* offsets, std::int64_t row_count) {
    if (offsets[0] != 0 || !std::is_sorted(offsets, offsets + row_count + 1))
      fail(std::format("`{}` does not start at 0 or is not sorted", name), cause);
  };
  require_offsets("first_pair", model.first_pair, model.states);
  require_offsets("first_outcome", model.first_outcome, model.pairs());
  require_distribution({model.start, model.start + model.states + 1}, true,
                       [] { return "`start`"; });
  for (std::int64_t s = 0; s < model.states; ++s) {
    const std::int64_t first = model.first_pair[s], last = model.first_pair[s + 1];
    if (!are_sorted_indices(model.action + first, model.action + last, spaces.actions()))
      fail("unsorted or invalid actions in state " + spaces.state_name(model.observation[s]),
           cause);
    for (std::int64_t pair = first; pair < last; ++pair) {
      const auto describe = [&] { return describe_pair(spaces, model, s, pair); };
      const std::int64_t begin = model.first_outcome[pair], end = model.first_outcome[pair + 1];
      if (!are_sorted_indices(model.next + begin, model.next + end, model.states + 1))
        fail("unsorted or invalid successors for " + describe(), cause);
      require_distribution({model.probability + begin, model.probability + end}, false, describe);
      if (std::isfinite(model.reward[pair])) continue;
      fail(std::format("{} has reward {}", describe(), model.reward[pair]),
           "a forbidden action must be illegal, instead of having an infinite penalty");
    }
  }
}

/// Returns the model's index of a lane's state, and fails unless their legal actions agree.
std::int64_t match_model_state(const TestHarness& harness, const Model& model, std::int64_t lane) {
  const auto describe = [&] {
    return "state " + harness.spaces.state_name(harness.batch.state[lane]);
  };
  const std::int64_t s = model.find(harness.batch.state[lane]);
  if (s < 0) harness.fail_at(lane, "the model lacks " + describe(), "an omitted transition");
  std::int64_t pair = model.first_pair[s];
  for (int action = 0; action < harness.spaces.actions(); ++action) {
    const bool in_model = pair < model.first_pair[s + 1] && model.action[pair] == action;
    pair += in_model ? 1 : 0;
    if (in_model == harness.batch.get_legal_actions(lane)(action)) continue;
    harness.fail_at(
        lane,
        std::format("action {} in {} is {}", harness.spaces.action_name(action), describe(),
                    in_model ? "in the model but illegal" : "legal but not in the model"),
        "the mask is stale or undeclared, or an episode continues in a terminal state");
  }
  return s;
}

std::vector<std::int64_t> sample_nonterminal_states(const Model& model, std::size_t max_count) {
  std::vector<std::int64_t> states;
  for (std::int64_t s = 0; s < model.states; ++s) {
    if (!model.terminal(s)) states.push_back(model.observation[s]);
  }
  std::ranges::sort(states, {}, [](std::int64_t state) { return mix(state); });
  states.resize(std::min(states.size(), max_count));
  return states;
}

/// An observed reset or step, with its position in the model.
struct Sample {
  using Key = std::pair<std::int64_t, int>;
  /// All ways of terminating count as this one outcome, which is ordered last.
  static constexpr std::int64_t terminated = -1;

  const TestHarness& harness;
  const Model& model;
  std::int64_t lane;
  std::int64_t state = -1, pair = -1;  ///< These index the model, and are -1 for a reset.

  [[nodiscard]] Key key() const {
    return pair < 0 ? Key(-1, -1) : Key(model.observation[state], model.action[pair]);
  }
  [[nodiscard]] std::int64_t get_outcome() const {
    return has(harness.batch.status[lane], RLHOST_TERMINATED) ? terminated
                                                              : harness.batch.state[lane];
  }
  [[nodiscard]] std::string describe() const {
    return pair < 0 ? "the reset" : describe_pair(harness.spaces, model, state, pair);
  }
  [[nodiscard]] std::string describe_transition(std::int64_t outcome) const {
    if (outcome == terminated) return describe() + " led to termination";
    return describe() + " led to state " + harness.spaces.state_name(outcome);
  }

  /// Returns the model's probability of `outcome`, and the total of the outcomes ordered before it.
  [[nodiscard]] std::pair<double, double> get_probability(std::int64_t outcome) const {
    double equal = 0, below = 0;
    const auto add = [&](std::int64_t next, double probability) {
      const std::int64_t successor = model.terminal(next) ? terminated : model.observation[next];
      if (successor == outcome) equal += probability;
      if (as_word(successor) < as_word(outcome)) below += probability;
    };
    if (pair < 0) {
      for (std::int64_t s = 0; s <= model.states; ++s) add(s, model.start[s]);
    } else {
      for (auto i = model.first_outcome[pair]; i < model.first_outcome[pair + 1]; ++i)
        add(model.next[i], model.probability[i]);
    }
    return {equal, below};
  }
};

/// Takes `max_steps` random steps, or fewer if the model must be rebuilt for each. With the start
/// extension, half of them are from 16 states, so that a large model has some well-sampled pairs.
void for_each_sample(TestCase test_case, std::uint64_t model_options,
                     const std::function<void(const Sample&)>& visit, std::int64_t first_run = 0,
                     std::int64_t max_steps = 1 << 18) {
  // The host's time limit would set status flags that hide the environment's own.
  const std::int64_t time_limit = test_case.problem.get_time_limit().steps;
  test_case.problem.step_limit = test_case.problem.criterion.horizon = 0;
  const Environment& environment = *test_case.problem.environment;
  const SharedModel initial = environment.get_model(model_options);
  const std::int64_t max_builds = 1 + 2'000'000 / (100 + initial->states + initial->outcomes());
  const bool drifts = environment.spaces().has_trait(RLHOST_VARIES_OVER_TIME);
  const std::int64_t lane_count =
      std::min(environment.varies() ? max_builds : max_lane_count, drifts ? 4 : max_lane_count);
  const auto step_count =
      (drifts ? std::max<std::int64_t>(max_builds, 16) : max_steps) / lane_count;

  TestHarness harness(test_case, {.lane_count = lane_count, .first_run = first_run});
  // The action streams of the first runs make the actions independent of `first_run`.
  harness.lanes = TestHarness(test_case, {.lane_count = lane_count}).lanes;
  for (TestHarness::Lane& lane : harness.lanes) {
    if (time_limit > 0) lane.max_episode_steps = std::min(lane.max_episode_steps, time_limit);
  }
  std::vector<SharedModel> models(lane_count);
  const auto get_lane_model = [&](std::int64_t lane) -> const Model& {
    if (models[lane] == nullptr || drifts)
      models[lane] = environment.get_model(harness.environment_runs, lane, model_options);
    return *models[lane];
  };
  std::int64_t resets_left =
      100 + 20'000'000 / (1 + initial->states);  // Each scans all of `start`.
  harness.on_reset = [&](std::int64_t lane) {
    if (harness.start_states.empty() && resets_left-- > 0)
      visit({harness, get_lane_model(lane), lane});
  };
  for (std::int64_t step = 0; step < step_count; ++step) {
    if (step == step_count / 2 && environment.start && !environment.varies()) {
      harness.start_states = sample_nonterminal_states(*initial, 16);
      for (auto& lane : harness.lanes) lane.max_episode_steps = 1, lane.sticky_actions = false;
    }
    harness.reset_lanes();
    harness.select_actions();
    std::vector<Sample> samples;
    for (std::int64_t lane = 0; lane < lane_count; ++lane) {
      const Model& model = get_lane_model(lane);
      const std::int64_t s = match_model_state(harness, model, lane);
      const std::int32_t* action =
          std::lower_bound(model.action + model.first_pair[s],
                           model.action + model.first_pair[s + 1], harness.batch.action[lane]);
      samples.push_back({harness, model, lane, s, action - model.action});
    }
    harness.apply_actions();
    for (const Sample& sample : samples) visit(sample);
  }
}

void require_seed_dependence(const TestCase& test_case) {
  std::array<std::vector<std::int64_t>, 2> outcomes;
  double likelihood = 1;  // The probability of the second sequence, floored to avoid underflow.
  for (const std::int64_t i : {0, 1}) {
    const auto record = [&](const Sample& sample) {
      outcomes.at(i).push_back(sample.get_outcome());
      if (i == 1) likelihood *= sample.get_probability(sample.get_outcome()).first;
      likelihood = likelihood == 0 ? 0 : std::max(likelihood, 1e-100);
    };
    for_each_sample(test_case, 0, record, i * max_lane_count, 4096);
  }
  if (outcomes[0] == outcomes[1] && likelihood > 0 && likelihood < 1e-13) {
    fail("runs with different seeds had identical outcomes in thousands of steps",
         "the random stream is seeded with a constant instead of the lane's seed");
  }
}

}  // namespace

void check_model(const TestCase& test_case) {
  const Environment& environment = skip_unless_modelled(test_case);
  try {
    for (std::uint64_t seed = 0; seed < (environment.varies() ? 4 : 1); ++seed)
      validate_model(environment.spaces(), *environment.get_initial_model(seed));
  } catch (const InputError& error) {
    fail(error.what(), "an invalid outcome; if the model is only too large, reduce it with --set");
  }
}

void check_start(const TestCase& test_case) {
  const Environment& environment = skip_unless_modelled(test_case);
  if (!environment.start) skip("the environment has no start extension");
  if (environment.varies()) skip("the model varies, so the host never chooses a start state");
  const SharedModel model = environment.get_model();
  TestHarness harness(test_case, {.lane_count = 3, .record = true});
  const Batch& batch = harness.batch;
  harness.run_steps();
  std::int64_t lane = 0;
  for (const std::int64_t state : sample_nonterminal_states(*model, 1000)) {
    harness.start_states = {state};
    harness.reset_lanes();
    lane = (lane + 1) % batch.lanes;
    harness.lanes[lane].needs_reset = true;
    harness.on_reset = [&](std::int64_t i) {
      if (batch.state[i] == state && batch.status[i] == RLHOST_FIRST) return;
      fail(std::format("`start_from` for state {} gave state {} with status {}",
                       harness.spaces.state_name(state), harness.spaces.state_name(batch.state[i]),
                       batch.status[i]),
           "`state` is an observation index, not an index into the model's arrays");
    };
    harness.reset_lanes();
    harness.on_reset = nullptr;
    match_model_state(harness, *model, lane);
    harness.run_steps();
  }
}

void check_sampling(const TestCase& test_case) {
  const char* cause = "`step` and the model disagree, or the dynamics vary without declaring it";
  constexpr int bin_count = 8;
  // Binned ranks detect a shift among many rare successors, and pooled ranks one among rare pairs.
  std::map<Sample::Key, std::pair<FrequencyTest, FrequencyTest>> tests;
  FrequencyTest pooled_ranks;
  Random random = Random::seeded(0);
  if (!skip_unless_modelled(test_case).varies()) require_seed_dependence(test_case);
  for_each_sample(test_case, 0, [&](const Sample& sample) {
    const std::int64_t outcome = sample.get_outcome();
    const auto [probability, below] = sample.get_probability(outcome);
    if (probability == 0)
      fail(sample.describe_transition(outcome) + ", which the model excludes", cause);
    const double quantile = below + probability * random.uniform();
    const int rank = std::min(static_cast<int>(quantile * bin_count), bin_count - 1);
    auto& [successors, ranks] = tests[sample.key()];
    if (successors.rejects_after(outcome, probability) ||
        ranks.rejects_after(rank, 1.0 / bin_count)) {
      const auto get_excess = [&,
                               total = static_cast<double>(successors.sample_count)](auto entry) {
        return static_cast<double>(entry.second) -
               total * sample.get_probability(entry.first).first;
      };
      const auto [worst, count] = *std::ranges::max_element(successors.counts, {}, get_excess);
      fail(std::format("{} in {} of {} samples, but the model gives probability {:.4g}",
                       sample.describe_transition(worst), count, successors.sample_count,
                       sample.get_probability(worst).first),
           cause);
    }
    if (!pooled_ranks.rejects_after(rank, 1.0 / bin_count)) return;
    fail(
        text("the successors of ", pooled_ranks.sample_count, " pooled steps contradict the model"),
        cause);
  });
}

void check_rewards(const TestCase& test_case) {
  try {
    std::ignore = skip_unless_modelled(test_case).get_model(RLHOST_MODEL_MOMENTS);
  } catch (const InputError&) {
    skip("the model does not give the reward variance, which a sound test requires");
  }
  const char* cause = "the model's mean or variance differs from that of the sampled rewards";
  struct PairStatistics {
    MeanTest test;
    double count = 0, sum = 0, square_sum = 0;
  };
  std::map<Sample::Key, PairStatistics> statistics;
  MeanTest pooled;
  for_each_sample(test_case, RLHOST_MODEL_MOMENTS, [&](const Sample& sample) {
    if (sample.pair < 0) return;
    const double reward = sample.harness.batch.reward[sample.lane];
    const double mean = sample.model.reward[sample.pair];
    const double sd =
        std::sqrt(std::max(sample.model.reward_square[sample.pair] - mean * mean, 0.0));
    // The floor allows for rounding errors in a deterministic reward.
    const double z = (reward - mean) / std::max({sd, 1e-4 * std::abs(mean), 1e-9});
    auto& [test, count, sum, square_sum] = statistics[sample.key()];
    count += 1;
    sum += reward;
    square_sum += reward * reward;
    if (test.rejects_after(z)) {
      const double average = sum / count;
      const double sample_sd = std::sqrt(std::max(square_sum / count - average * average, 0.0));
      fail(std::format(
               "the reward of {} had mean {:.4g} and standard deviation {:.4g} in {} samples, "
               "but the model gives {:.4g} and {:.4g}",
               sample.describe(), average, sample_sd, count, mean, sd),
           cause);
    }
    if (!pooled.rejects_after(z)) return;
    fail(std::format("the pooled rewards contradict the model; most recently, {} gave {:.4g} "
                     "against a mean of {:.4g}",
                     sample.describe(), reward, mean),
         cause);
  });
}

}  // namespace rlhost::framework::conformance
