// An environment and agents with injectable faults, for testing fault isolation.
#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdlib>
#include <fstream>
#include <random>
#include <thread>

#include <rlhost/plugin.hpp>

namespace {

using namespace std::chrono_literals;

struct FaultInjector {
  std::string fault = "none", call = "step";
  double chance = 1;

  void declare(rlhost::Parameters& p) {
    p.add("fault", fault, "The fault to inject");
    p.add("call", call, "The call in which the fault occurs");
    p.add("chance", chance, "The probability that a run is affected");
  }

  /// Triggers the configured fault if `current_call` equals `call`. These faults apply to every
  /// plugin type.
  void inject_fault(std::string_view current_call) const {
    if (current_call != call) return;
    if (fault == "crash") *const_cast<volatile char*>("read-only") = 0;
    if (fault == "abort") std::abort();
    if (fault == "exit") std::exit(0);
    if (fault == "throw") throw std::runtime_error("something broke");
    while (fault == "hang") std::this_thread::sleep_for(1s);
  }
};

struct FaultyEnvironment : FaultInjector {
  static constexpr auto name = "faulty_environment";
  static constexpr auto help = "The reward is 1 per step in an affected run, and 0 in the others";

  bool affected = false;
  int step_count = 0;

  [[nodiscard]] rlhost::Description describe() const {
    inject_fault("configure");
    return {.factors = {{"state", 1}}, .actions = {"a", "b"}, .discount = 0.5, .continuing = true};
  }
  void reset(rlhost::Random& random) {
    affected = random.bernoulli(chance);
    if (affected) inject_fault("reset");
  }
  rlhost::Step step(int /*action*/, rlhost::Random& /*random*/) {
    if (++step_count == 3 && affected) inject_fault("step");
    return {!affected ? 0 : fault == "nan" && step_count == 3 ? NAN : 1, false};
  }
  [[nodiscard]] std::int64_t state() const {
    return affected && fault == "state" && step_count == 3 ? 7 : 0;
  }
};

/// Faults occur in runs with a positive reward, so a fault-free agent's rewards identify those
/// runs.
struct FaultyAgent : FaultInjector {
  static constexpr auto name = "faulty_agent";
  static constexpr auto help = "Fails after its first positive reward";

  bool was_rewarded = false;

  void prepare(rlhost::Task& /*task*/) const { inject_fault("configure"); }
  [[nodiscard]] int act(const rlhost::Observation& /*observation*/,
                        rlhost::Random& /*random*/) const {
    if (was_rewarded) inject_fault("act");
    if (fault == "threads") abort_if_concurrent();
    if (fault == "lanes") abort_if_lanes_interleave();
    return was_rewarded && fault == "action" ? 2 : 0;
  }
  void learn(const rlhost::Transition& step, rlhost::Random& /*random*/) {
    was_rewarded = step.reward > 0;
    if (was_rewarded) inject_fault("learn");
    if (fault == "lanes") pending_lane = nullptr;
  }

 private:
  static inline thread_local const FaultyAgent* pending_lane = nullptr;

  static void abort_if_concurrent() {
    static std::atomic<int> active_call_count = 0;
    if (++active_call_count > 1) std::abort();
    std::this_thread::sleep_for(100us);
    --active_call_count;
  }
  void abort_if_lanes_interleave() const {
    if (pending_lane != nullptr) std::abort();
    pending_lane = this;
  }
};

struct FaultyPlanner : FaultInjector {
  static constexpr auto name = "faulty_planner";
  static constexpr auto help = "Fails in plan";

  void plan(const rlhost::PlanRequest& /*request*/, rlhost::Solution& /*solution*/) const {
    inject_fault("plan");
  }
};

/// Uses wall-clock time but almost no CPU time, so that a test can interrupt the study. It blocks
/// while the directory `hold` exists, and each blocked process creates a marker file there.
struct Sleeper {
  static constexpr auto name = "toy_sleeper";
  static constexpr auto help = "Acts at random, after a pause on its first step";

  int microseconds = 1000;
  bool has_slept = false;

  void declare(rlhost::Parameters& p) {
    p.add("microseconds", microseconds, "The duration of the pause");
  }
  static void prepare(rlhost::Task& /*task*/) {}
  int act(const rlhost::Observation& observation, rlhost::Random& random) {
    if (!std::exchange(has_slept, true)) {
      static const std::string marker_file = "hold/" + std::to_string(std::random_device()());
      while (std::ofstream(marker_file).is_open()) std::this_thread::sleep_for(10ms);
      std::this_thread::sleep_for(std::chrono::microseconds(microseconds));
    }
    return random.below(observation.legal.actions);
  }
  static void learn(const rlhost::Transition& /*step*/, rlhost::Random& /*random*/) {}
};

}  // namespace

RLHOST_PLUGIN(FaultyEnvironment, FaultyAgent, FaultyPlanner, Sleeper)
