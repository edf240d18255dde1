#include "framework/conformance/test_harness.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <format>

namespace rlhost::framework::conformance {
namespace {

/// A NaN that arithmetic never produces, which marks an element that a plugin has yet to write.
constexpr std::uint64_t poison_bits = 0x7ff8dead0000beefU;
bool is_poison(double value) { return bits_of(value) == poison_bits; }

enum class SeedRole : std::uint64_t { environment, agent, harness };
std::uint64_t derive_run_seed(std::int64_t run_index, SeedRole role) {
  return mix(mix(static_cast<std::uint64_t>(role)) + as_word(run_index));
}

const char* get_table_entry_name(std::uint64_t kind) {
  constexpr std::array names{"a state value", "an action value", "an action probability",
                             "a visit count", "the final action"};
  return names.at(std::countr_zero(kind));
}

/// Passes a poisoned buffer to `read`, and fails if it writes more than `size` elements.
std::vector<double> read_guarded(std::int64_t size, const char* name, const auto& read) {
  constexpr std::int64_t guard_size = 64;
  std::vector<double> values(size + guard_size, real_from_bits(poison_bits));
  read(values.data());
  if (!std::all_of(values.begin() + size, values.end(), is_poison)) {
    fail(std::format("reading {} overflowed the buffer of {} elements", name, size),
         "rows of the wrong width, or more values than names");
  }
  values.resize(size);
  return values;
}

}  // namespace

std::uint64_t TestHarness::Array::get_bits(std::int64_t index) const {
  std::uint64_t element = 0;
  std::memcpy(&element, data + index * sizeof element, sizeof element);
  return element;
}

TestHarness::TestHarness(const TestCase& tested, const Options& options)
    : test_case(tested),
      environment(*tested.problem.environment),
      spaces(environment.spaces()),
      batch(spaces, options.lane_count + 1),  // The extra lane detects out-of-bounds writes.
      options_(options) {
  batch.lanes = options.lane_count;
  register_arrays();
  std::vector<std::uint64_t> environment_seeds, agent_seeds;
  for (std::int64_t run = options.first_run; run < options.first_run + batch.lanes; ++run) {
    lanes.push_back({run, Random::seeded(derive_run_seed(run, SeedRole::harness)),
                     std::int64_t{4} << (run % 9), run % 2 == 1});
    environment_seeds.push_back(derive_run_seed(run, SeedRole::environment));
    agent_seeds.push_back(derive_run_seed(run, SeedRole::agent));
  }
  environment_runs = environment.create(environment_seeds);
  simulator_.emplace(test_case.problem, environment_seeds, batch, [this](std::int64_t lane) {
    return LaneRef{environment_runs.self, &batch, lane, lanes[lane].episode_time};
  });
  if (test_case.agent == nullptr) return;
  if (!uses_search(test_case)) batch.simulator = nullptr;
  agent_runs = test_case.agent->create(agent_seeds);
  if (!test_case.agent->needs(RLHOST_NEEDS_EXPLORING_STARTS)) return;
  const SharedModel model = environment.get_model();
  for (std::int64_t s = 0; s < model->states; ++s) {
    if (!model->terminal(s)) start_states.push_back(model->observation[s]);
  }
}

void TestHarness::register_arrays() {
  const auto add = [&]<class T>(const char* name, T* data, std::int64_t width, Array::Group group) {
    auto* bytes = reinterpret_cast<std::byte*>(data);
    if (bytes != nullptr) arrays_.push_back({name, bytes, width, std::floating_point<T>, group});
  };
  add("the action", batch.action, 1, Array::action);
  add("the action", batch.real_action, std::ssize(spaces.real_action()), Array::action);
  add("the status", batch.status, 1, Array::status);
  add("the state", batch.state, 1, Array::observation);
  add("the observation", batch.vector, std::ssize(spaces.vector()), Array::observation);
  add("the action mask", batch.legal, spaces.legal_words(), Array::observation);
  add("the player", batch.player, 1, Array::observation);
  add("the reward", batch.reward, 1, Array::outcome);
  for (std::int64_t m = 0; m < detail::get_list_length(spaces.description().metrics); ++m)
    add("a metric", batch.metrics[m], 1, Array::outcome);
}

void TestHarness::fail_at(std::int64_t lane, const std::string& message, const char* cause) const {
  const Lane& run = lanes[lane];
  fail(std::format("run {}, step {}: {}", run.run_index, run.step_count, message), cause);
}

void TestHarness::monitor_call(const char* function, int groups,
                               const std::vector<std::int64_t>* listed_lanes, const auto& call) {
  const std::int64_t monitored_lane_count = options_.record ? std::ssize(lanes) + 1 : 0;
  std::vector<std::uint64_t> snapshot;
  for (const Array& array : arrays_) {
    for (std::int64_t i = 0; i < monitored_lane_count * array.width; ++i)
      snapshot.push_back(array.get_bits(i));
  }
  try {
    call();
  } catch (const PluginError& error) {
    throw std::runtime_error(std::format("`{}` failed: {}", function, error.what()));
  }
  const std::uint64_t* previous = snapshot.data();
  for (const Array& array : arrays_) {
    for (std::int64_t i = 0; i < monitored_lane_count * array.width; ++i) {
      if (*previous++ == array.get_bits(i)) continue;
      if ((array.group & groups) == 0) {
        fail(std::format("`{}` modified {}, which it must not write", function, array.name),
             "the plugin uses the batch as scratch space");
      }
      const std::int64_t lane = i / array.width;
      if (listed_lanes ? std::ranges::contains(*listed_lanes, lane) : lane < batch.lanes) continue;
      fail(std::format("`{}` modified {} of unrequested lane {}", function, array.name, lane),
           listed_lanes ? "it writes to lane i instead of `lanes[i]`, or to every lane"
                        : "it loops over all created lanes instead of `batch->lanes`");
    }
  }
}

void TestHarness::poison_outcome(std::int64_t lane) {
  for (const Array& array : arrays_) {
    if (array.group == Array::outcome && test_case.agent == nullptr)
      std::memcpy(array.data + lane * sizeof poison_bits, &poison_bits, sizeof poison_bits);
  }
}

void TestHarness::validate_outcome(std::int64_t lane, const char* function) const {
  for (const Array& array : arrays_) {
    if (array.group != Array::outcome || array.get_bits(lane) != poison_bits) continue;
    fail_at(lane, std::format("`{}` did not write {}", function, array.name),
            "every step, and a reset that terminates, must write the reward and every metric");
  }
  if (!std::isfinite(batch.reward[lane])) {
    fail_at(lane, std::format("the reward was {}", batch.reward[lane]),
            "a division by zero, an overflow, or an uninitialised variable");
  }
  if (has(batch.status[lane], RLHOST_TERMINATED) && spaces.has_trait(RLHOST_CONTINUING)) {
    fail_at(lane, "an episode terminated in a task that is declared continuing",
            "the declaration is wrong, or a time limit sets termination instead of truncation");
  }
}

bool TestHarness::validate_observation(std::int64_t lane) const {
  const auto reject = [&](Strictness rule, const std::string& message, const char* cause) {
    if (options_.strictness >= rule) fail_at(lane, message, cause);
    return false;
  };
  if (const std::string error = describe_invalid_observation(spaces, batch, lane); !error.empty()) {
    return reject(Strictness::observations, "the environment " + error,
                  "the space omits a value, often the terminal one; state indices start at 0");
  }
  const double* x = batch.vector + lane * std::ssize(spaces.vector());
  for (const rlhost_interval& bounds : spaces.vector()) {
    if (const double value = *x++; value < bounds.low || value > bounds.high) {
      return reject(
          Strictness::observations,
          std::format("{} = {} is outside [{}, {}]", bounds.name, value, bounds.low, bounds.high),
          "the value is not clipped, or the bounds exclude a terminal observation");
    }
  }
  if (batch.player != nullptr && as_word(batch.player[lane]) > 1) {
    return reject(Strictness::observations, std::format("the player was {}", batch.player[lane]),
                  "the players are numbered 0 and 1");
  }
  if (!spaces.masked() || has(batch.status[lane], RLHOST_TERMINATED)) return true;
  const std::span mask(batch.legal + lane * spaces.legal_words(), spaces.legal_words());
  if (spaces.actions() % 64 != 0 && mask.back() >> (spaces.actions() % 64) != 0) {
    return reject(Strictness::actions, "the action mask allows an action that does not exist",
                  "the bits after the last action must be 0");
  }
  return std::ranges::any_of(mask, [](std::uint64_t word) { return word != 0; }) ||
         reject(Strictness::actions, "no action is legal, but the episode has not terminated",
                "a state without legal actions must be terminal, or the mask was not written");
}

void TestHarness::record_arrays(std::int64_t lane, int groups) {
  if (!options_.record) return;
  Lane& run = lanes[lane];
  for (const Array& array : arrays_) {
    if ((array.group & groups) == 0) continue;
    for (std::int64_t i = lane * array.width; i < (lane + 1) * array.width; ++i)
      run.trace.push_back({run.step_count, array.name, array.get_bits(i), array.is_real});
  }
}

void TestHarness::reset_lanes() {
  constexpr int max_attempts = 100'000;
  constexpr int writable = Array::all & ~Array::action;
  for (int attempt = 0;; ++attempt) {
    std::vector<std::int64_t> pending;
    for (std::int64_t lane = 0; lane < batch.lanes; ++lane) {
      if (lanes[lane].needs_reset) pending.push_back(lane);
    }
    if (pending.empty()) return;
    if (attempt == max_attempts) {
      // At a lower strictness the cause may be invalid observations, which a later check reports.
      if (options_.strictness != Strictness::actions) skip("no reset gives a valid observation");
      fail("every episode ends before its first step", "`reset` always reports termination");
    }
    const char* function = start_states.empty() ? "reset" : "start_from";
    for (const std::int64_t lane : pending) poison_outcome(lane);
    monitor_call(function, writable, &pending, [&] {
      const EnvironmentRuns& runs = environment_runs;
      if (start_states.empty() || !environment.start)
        return call_plugin(runs.reset, runs.self, &batch, pending.data(), std::ssize(pending));
      for (const std::int64_t lane : pending) {
        const std::int64_t state = start_states[lanes[lane].random.below(start_states.size())];
        call_plugin(environment.start->start_from, runs.self, &batch, lane, state);
      }
    });
    for (const std::int64_t lane : pending) {
      const bool terminated = batch.status[lane] == RLHOST_TERMINATED;
      if (batch.status[lane] != RLHOST_FIRST && !terminated) {
        fail_at(lane, std::format("`{}` returned with status {}", function, batch.status[lane]),
                "it must assign RLHOST_FIRST, or RLHOST_TERMINATED if the episode ends at once");
      }
      if (terminated) validate_outcome(lane, function);
      lanes[lane].episode_time = 0;
      lanes[lane].needs_reset = !validate_observation(lane) || terminated;
      record_arrays(lane, terminated ? writable : writable & ~Array::outcome);
      if (on_reset) on_reset(lane);
    }
  }
}

void TestHarness::select_random_action(std::int64_t lane) {
  Random& random = lanes[lane].random;
  const bool repeats = lanes[lane].sticky_actions && random.bernoulli(0.9);
  if (repeats && describe_invalid_action(spaces, batch, lane).empty()) return;
  double* x = batch.real_action + lane * std::ssize(spaces.real_action());
  for (const rlhost_interval& bounds : spaces.real_action()) {
    // The sampled range exceeds the bounds, so that clamping also tests the bounds themselves.
    const double width = bounds.high - bounds.low;
    const double sample =
        std::isfinite(width) ? bounds.low + width * random.uniform(-0.1, 1.1) : random.normal();
    *x++ = std::clamp(sample, bounds.low, bounds.high);
  }
  if (spaces.actions() == 0) return;
  do {
    batch.action[lane] = random.below(spaces.actions());
  } while (!batch.get_legal_actions(lane)(static_cast<int>(batch.action[lane])));
}

void TestHarness::select_actions() {
  const auto act = [&] { call_plugin(agent_runs.act, agent_runs.self, &batch); };
  if (test_case.agent != nullptr) monitor_call("act", Array::action, nullptr, act);
  for (std::int64_t lane = 0; lane < batch.lanes; ++lane) {
    ++lanes[lane].step_count;
    if (test_case.agent == nullptr) {
      select_random_action(lane);
    } else if (const auto error = describe_invalid_action(spaces, batch, lane); !error.empty()) {
      fail_at(lane, "the agent " + error,
              spaces.actions() > 0 ? "action selection ignores the action mask or the action count"
                                   : "the agent does not clip its action to the bounds");
    }
  }
}

void TestHarness::apply_actions() {
  constexpr std::int64_t end_flags = RLHOST_TERMINATED | RLHOST_TRUNCATED;
  for (std::int64_t lane = 0; lane < batch.lanes; ++lane) poison_outcome(lane);
  monitor_call("step", Array::all & ~Array::action, nullptr,
               [&] { call_plugin(environment_runs.step, environment_runs.self, &batch); });
  const TimeLimit limit = test_case.problem.get_time_limit();
  for (std::int64_t lane = 0; lane < batch.lanes; ++lane) {
    Lane& run = lanes[lane];
    if ((batch.status[lane] & ~end_flags) != 0) {
      fail_at(lane, std::format("`step` returned with status {}", batch.status[lane]),
              "it must overwrite the RLHOST_FIRST of the reset, by assigning 0, RLHOST_TERMINATED "
              "or RLHOST_TRUNCATED on every step");
    }
    validate_outcome(lane, "step");
    const bool is_valid = validate_observation(lane);
    if (++run.episode_time == limit.steps) batch.status[lane] |= limit.status;
    run.needs_reset = !is_valid || has(batch.status[lane], end_flags) ||
                      (test_case.agent == nullptr && run.episode_time >= run.max_episode_steps);
    record_arrays(lane, Array::all);
  }
  if (agent_runs.learn == nullptr) return;
  monitor_call("learn", Array::action, nullptr, [&] {
    ErrorBuffer error;
    const rlhost_status status = agent_runs.learn(agent_runs.self, &batch, &error);
    if (status == RLHOST_SOME_DIVERGED)
      fail("`learn` reported divergence", "too large a step size, or a sign error in the update");
    error.check(status);
  });
}

void TestHarness::run_steps(std::int64_t count) {
  for (std::int64_t step = 0; step < count; ++step) {
    reset_lanes();
    select_actions();
    apply_actions();
  }
}

void TestHarness::swap_lanes(std::int64_t a, std::int64_t b) {
  environment_runs.swap(environment_runs.self, a, b);
  if (test_case.agent != nullptr) agent_runs.swap(agent_runs.self, a, b);
  if (simulator_) simulator_->swap_lanes(a, b);
  batch.swap(a, b);
  std::swap(lanes[a], lanes[b]);
}

void TestHarness::copy_lanes(const TestHarness& source) {
  if (!environment.copy) throw std::logic_error("copy_lanes requires the copy extension");
  const auto copy = environment.copy->copy;
  for (std::int64_t lane = 0; lane < batch.lanes; ++lane) {
    call_plugin(copy, environment_runs.self, lane, source.environment_runs.self, lane);
    batch.copy(lane, source.batch, lane);
    lanes[lane] = source.lanes[lane];
  }
}

void TestHarness::stagger_lanes() {
  while (--batch.lanes > 0) run_steps();
  batch.lanes = std::ssize(lanes);
  reset_lanes();
}

std::vector<double> TestHarness::read_table(std::int64_t lane, std::uint64_t kind,
                                            const TestHarness& queries) const {
  const char* name = get_table_entry_name(kind);
  const std::int64_t width = kind == RLHOST_STATE_VALUES   ? 1
                             : kind == RLHOST_FINAL_ACTION ? std::ssize(spaces.real_action())
                                                           : spaces.actions();
  rlhost_batch observations = queries.batch;
  if (!uses_search(test_case)) observations.simulator = nullptr;
  observations.reward = observations.real_action = nullptr;
  observations.action = nullptr;
  observations.metrics = nullptr;
  std::vector<double> values = read_guarded(queries.batch.lanes * width, name, [&](double* out) {
    call_plugin(test_case.agent->tables.read, agent_runs.self, lane, kind, &observations, out);
  });
  const bool is_per_action = kind != RLHOST_STATE_VALUES && kind != RLHOST_FINAL_ACTION;
  for (std::int64_t i = 0; i < std::ssize(values); ++i) {
    if (is_per_action && !queries.batch.get_legal_actions(i / width)(static_cast<int>(i % width))) {
      values[i] = 0;
    } else if (is_poison(values[i])) {
      fail(std::format("`read` did not write {} at index {}", name, i),
           "the buffer is not cleared beforehand, so every legal action's entry must be written");
    }
  }
  return values;
}

void TestHarness::read_exports(bool append_to_trace) {
  const Agent* agent = test_case.agent.get();
  const auto& gauges = agent != nullptr ? agent->gauges : environment.gauges;
  void* const runs = agent != nullptr ? agent_runs.self : environment_runs.self;
  const TestCase environment_only{test_case.problem};
  for (std::int64_t lane = 0; lane < std::ssize(lanes); ++lane) {
    const auto append = [&](const char* name, const std::vector<double>& values) {
      for (std::size_t i = 0; append_to_trace && i < values.size(); ++i)
        lanes[lane].trace.push_back({lanes[lane].step_count, name, bits_of(values[i]), true});
    };
    if (gauges) {
      const auto read = [&, function = gauges->read](double* out) {
        call_plugin(function, runs, lane, out);
      };
      const auto values = read_guarded(detail::get_list_length(gauges->names), "the gauges", read);
      if (std::ranges::any_of(values, is_poison))
        fail("a gauge was not written", "`names` lists more gauges than `read` writes");
      append("a gauge", values);
    }
    if (agent == nullptr || agent->tables.readable == 0) continue;
    // Each lane gets new queries, because a search consumes their random streams.
    TestHarness queries(environment_only, {.lane_count = uses_search(test_case) ? 1 : 8});
    queries.stagger_lanes();
    for (std::uint64_t kind = 1; kind <= agent->tables.readable; kind <<= 1) {
      if (agent->exports(kind)) append(get_table_entry_name(kind), read_table(lane, kind, queries));
    }
  }
}

std::int64_t get_recorded_step_count(const TestCase& test_case) {
  if (uses_search(test_case)) return 8;
  const Spaces& spaces = test_case.problem.spaces();
  const std::int64_t observation_size = 1 + std::ssize(spaces.vector()) + spaces.legal_words();
  return std::clamp<std::int64_t>(10'000 / observation_size, 16, test_case.agent ? 128 : 512);
}

std::int64_t find_mismatch(const Trace& a, const Trace& b) {
  const auto [x, y] = std::ranges::mismatch(a, b, {}, &TraceEntry::bits, &TraceEntry::bits);
  return x == a.end() && y == b.end() ? -1 : x - a.begin();
}

}  // namespace rlhost::framework::conformance
