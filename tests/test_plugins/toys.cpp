// Environments and agents with closed-form results, for testing the host.
#include <algorithm>
#include <cmath>

#include <rlhost/plugin.hpp>

namespace {

struct Counter {
  static constexpr auto name = "toy_counter";
  static constexpr auto help = "The reward of the n-th step of a run is n";

  int length = 0;
  bool idle_episodes = false;
  std::int64_t steps = 0, reset_count = 0;

  void declare(rlhost::Parameters& p) {
    p.add("length", length, "The episode length; 0 for a continuing task");
    p.add("idle_episodes", idle_episodes,
          "Every second episode ends at the reset, with reward 100");
  }
  [[nodiscard]] rlhost::Description describe() const {
    return {.factors = {{"state", 1}},
            .actions = {"a", "b"},
            .discount = 0.5,
            .continuing = length == 0};
  }
  rlhost::Step reset(rlhost::Random& /*random*/) {
    return {100, ++reset_count % 2 == 0 && idle_episodes};
  }
  rlhost::Step step(int /*action*/, rlhost::Random& /*random*/) {
    ++steps;
    return {static_cast<double>(steps), length > 0 && steps % length == 0};
  }
  static std::int64_t state() { return 0; }
};

struct Slider {
  static constexpr auto name = "toy_slider";
  static constexpr auto help =
      "Push a point along a line until it passes 1; the reward is the push";

  double x = 0;
  double lost_from = 100;
  bool unbounded = false;

  void declare(rlhost::Parameters& p) {
    p.add("lost_from", lost_from, "The position from which the observation is NaN");
    p.add("unbounded", unbounded, "Whether a push may be of any size");
  }
  [[nodiscard]] rlhost::Description describe() const {
    return {.vector = {{"x", -1, 2}},
            .real_action = {{"push", 0, unbounded ? rlhost::infinity : 1}}};
  }
  void reset(rlhost::Random& /*random*/) { x = 0; }
  rlhost::Step step(std::span<const double> push, rlhost::Random& /*random*/) {
    x += push[0];
    return {push[0], x >= 1};
  }
  void observe(std::span<double> out) const { out[0] = x < lost_from ? x : NAN; }
};

struct Pusher {
  static constexpr auto name = "toy_pusher";
  static constexpr auto help = "Pushes by an eighth more than its position";
  static constexpr std::uint64_t needs = RLHOST_NEEDS_VECTOR | RLHOST_NEEDS_REAL_ACTIONS;

  std::optional<double> extra = 0.125;
  double final_push = 0.25;

  void declare(rlhost::Parameters& p) {
    p.add("extra", extra, "The offset added to the position; null gives NaN");
    p.add("final_push", final_push, "The push during evaluation");
  }
  static void prepare(rlhost::Task& /*task*/) {}
  void act(const rlhost::Observation& observation, rlhost::Random& /*random*/,
           std::span<double> push) const {
    push[0] = observation.vector[0] + extra.value_or(NAN);
  }
  void final_action(const rlhost::Observation& /*observation*/, std::span<double> push) const {
    push[0] = final_push;
  }
  static void learn(const rlhost::Transition& /*step*/, rlhost::Random& /*random*/) {}
};

struct Coin {
  static constexpr auto name = "toy_coin";
  static constexpr auto help = "Call a coin that is already tossed; a correct call has reward 1";

  bool redraws = true;
  int face = 0;

  void declare(rlhost::Parameters& p) { p.add("redraws", redraws, "Whether a copy tosses again"); }
  static rlhost::Description describe() {
    return {.factors = {{"state", 1}}, .actions = {"heads", "tails"}};
  }
  void reset(rlhost::Random& random) { face = random.below(2); }
  void redraw_hidden(rlhost::Random& random) {
    if (redraws) reset(random);
  }
  rlhost::Step step(int call, rlhost::Random& /*random*/) const {
    return {call == face ? 1.0 : 0.0, true};
  }
  static std::int64_t state() { return 0; }
};

/// Uses the simulator through the C table, as the C++ wrapper has only one lane.
struct SimulatorProbe {
  static constexpr auto name = "toy_prober";
  static constexpr auto help = "Simulates copies of its run to the end, and always takes action 0";
  static constexpr std::uint64_t needs = RLHOST_NEEDS_DISCRETE_ACTIONS | RLHOST_NEEDS_SIMULATOR;

  int action = 0, lanes = 2, restored = 1;
  bool overruns = false;
  double steps = 0, rewards = 0, truncations = 0;

  void declare(rlhost::Parameters& p) {
    p.add("action", action, "The action taken in the copies");
    p.add("lanes", lanes, "The number of lanes to step, out of three");
    p.add("restored", restored, "The lane into which the saved lane is restored");
    p.add("overruns", overruns, "Whether it keeps stepping after the episode ends");
  }
  static void prepare(rlhost::Task& task) { task.gauges = {"ahead", "rewards", "truncations"}; }

  /// Lane 1 takes a step and is then restored from lane 2. The gauges count lane 1's later steps.
  int act(const rlhost::Observation& observation, rlhost::Random& /*random*/) {
    using rlhost::detail::call_host;
    const rlhost_simulation* copies = nullptr;
    call_host(observation.simulator->open, observation.simulator->self, observation.lane, 3,
              &copies);
    rlhost_batch& batch = *copies->batch;
    std::fill_n(batch.action, 3, action);
    batch.lanes = lanes;
    call_host(copies->step, copies->self);
    call_host(copies->restore, copies->self, restored, 2);
    call_host(copies->restore, copies->self, 0, RLHOST_REAL_RUN);
    while (overruns || !rlhost::has(batch.status[1], RLHOST_TERMINATED | RLHOST_TRUNCATED)) {
      call_host(copies->step, copies->self);
      steps += 1;
      rewards += batch.reward[1];
    }
    truncations += batch.status[1] == RLHOST_TRUNCATED ? 1 : 0;
    copies->release(copies->self);
    return 0;
  }
  static void learn(const rlhost::Transition& /*step*/, rlhost::Random& /*random*/) {}
  void gauges(std::span<double> out) const {
    out[0] = steps;
    out[1] = rewards;
    out[2] = truncations;
  }
};

struct Unstable {
  static constexpr auto name = "toy_unstable";
  static constexpr auto help = "Acts at random, and may diverge or throw";

  double diverges = 0;
  bool throws = false;

  void declare(rlhost::Parameters& p) {
    p.add("diverges", diverges, "The probability of divergence per step");
    p.add("throws", throws, "Whether it throws on its first step");
  }
  static void prepare(rlhost::Task& /*task*/) {}
  static int act(const rlhost::Observation& observation, rlhost::Random& random) {
    int action = random.below(observation.legal.actions);
    while (!observation.legal(action)) action = random.below(observation.legal.actions);
    return action;
  }
  void learn(const rlhost::Transition& /*step*/, rlhost::Random& random) const {
    if (throws) throw std::runtime_error("something broke");
    if (random.bernoulli(diverges)) throw rlhost::Diverged{};
  }
};

struct NanLearner {
  static constexpr auto name = "toy_spoilt";
  static constexpr auto help = "In half of its runs it learns NaN without reporting divergence";

  rlhost::QTable q;
  double learned_value = 0;

  void prepare(rlhost::Task& task) { q = rlhost::QTable(task); }
  void begin_run(rlhost::Random& random) { learned_value = random.bernoulli(0.5) ? NAN : -1; }
  int act(const rlhost::Observation& observation, rlhost::Random& random) const {
    return q.epsilon_greedy(observation, 0.1, random);
  }
  void learn(const rlhost::Transition& step, rlhost::Random& /*random*/) {
    q(step.state, step.action) = learned_value;
  }
  void action_values(const rlhost::Observation& observation, std::span<double> out) const {
    q.read(observation, out);
  }
};

}  // namespace

RLHOST_PLUGIN(Counter, Slider, Pusher, Coin, SimulatorProbe, Unstable, NanLearner)
