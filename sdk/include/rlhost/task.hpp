// The inputs of an agent: the task before it starts, then observations and transitions.
#pragma once

#include <cstdint>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include <rlhost/abi.h>
#include <rlhost/description.hpp>
#include <rlhost/host.hpp>
#include <rlhost/legal.hpp>
#include <rlhost/model.hpp>

namespace rlhost {

/// The pointers in an observation are valid only during the call that receives it.
struct Observation {
  std::int64_t state = 0;
  std::span<const double> vector{};
  Legal legal{};
  int player = 0;
  bool first = false;  ///< Whether it is the first of an episode.
  // A Simulation (simulation.hpp) is opened from these two members.
  const rlhost_simulator* simulator = nullptr;
  std::int64_t lane = 0;
};

/// The result of an action. An agent that needs the previous observation vector must save it in
/// `act`.
struct Transition {
  std::int64_t state = 0;
  int action = 0;
  double reward = 0;
  Observation next{};
  bool terminated = false;  ///< `next` has value 0, and may have no legal action.
  bool truncated = false;   ///< The episode was truncated, and `next` still has a value.

  [[nodiscard]] bool ended() const { return terminated || truncated; }
};

namespace detail {

/// Calls a function of the host whose last argument is an error, and throws if it fails.
template <class Function, class... Arguments>
[[gnu::always_inline]] inline void call_host(Function* function, Arguments... arguments) {
  rlhost_error error;
  error.size = sizeof error;
  if (function(arguments..., &error) != RLHOST_OK) [[unlikely]]
    throw std::runtime_error(error.message);
}

}  // namespace detail

/// A policy that the host supplies for a PolicyChoice parameter. A call is slow compared with a
/// step, so cache the probabilities of states that recur.
class GivenPolicy {
 public:
  explicit GivenPolicy(const rlhost_policy* policy = nullptr)
      : policy_(detail::copy_sized_struct(policy)) {}
  explicit operator bool() const { return policy_.size != 0; }

  /// Whether it depends on the number of steps taken in the episode.
  [[nodiscard]] bool timed() const { return policy_.timed != 0; }

  /// Writes the probability of each discrete action.
  void probabilities(const Observation& observation, std::int64_t time,
                     std::span<double> out) const {
    call_policy(policy_.probabilities, observation, time, out.data());
  }

  /// Samples a real action, using `bits` as the seed.
  void draw(const Observation& observation, std::int64_t time, std::uint64_t bits,
            std::span<double> action) const {
    call_policy(policy_.draw, observation, time, bits, action.data());
  }

 private:
  template <class Function, class... Arguments>
  void call_policy(Function* function, const Observation& observation,
                   Arguments... arguments) const {
    std::int64_t state = observation.state;
    std::int64_t player = observation.player;
    rlhost_batch batch{};
    batch.size = sizeof batch;
    batch.lanes = 1;
    batch.state = &state;
    batch.player = &player;
    // The host only reads these.
    batch.vector = const_cast<double*>(observation.vector.data());
    batch.legal = const_cast<std::uint64_t*>(observation.legal.mask);
    detail::call_host(function, policy_.self, &batch, 0, arguments...);
  }

  rlhost_policy policy_;
};

/// The argument of an agent's `prepare`, which reads the task and records the properties that
/// depend on the agent's parameters.
struct Task : Spaces {
  Task(const rlhost_task& task, const Host& host_services)
      : Spaces(*task.description),
        discount(task.criterion.discount),
        horizon(task.criterion.horizon),
        average_reward(task.criterion.average != 0),
        step_limit(task.step_limit),
        model(task.model == nullptr ? Model() : Model(*task.model)),
        policy(task.policy),
        host(host_services) {}

  double discount;  ///< 1 under the average-reward criterion.
  std::int64_t horizon;
  bool average_reward;
  std::int64_t step_limit;
  Model model;  ///< Set for a learner with RLHOST_NEEDS_MODEL. Its arrays outlive the agent.
  GivenPolicy policy;
  Host host;

  std::uint64_t needs = 0;          ///< RLHOST_NEEDS_* beyond those of the class.
  std::vector<std::string> gauges;  ///< The names of the values that the agent's `gauges` writes.
  std::uint64_t hidden_tables = 0;  ///< RLHOST_*_VALUES that these parameters do not learn.
  bool predicts = false;            ///< The values are those of `policy`, not of the optimum.
  double bytes_per_run = 0;

  /// Throws Invalid if the task's returns are unbounded. Learners of returns must call it.
  void require_finite_returns() const {
    if (discount == 1 && horizon == 0 && has_trait(RLHOST_CONTINUING)) {
      throw Invalid(
          "the agent estimates returns, but this task never ends and `discount` is 1: set a "
          "`discount` below 1");
    }
  }

  /// Accounts for an array of doubles in each run, and returns its element count. Throws Invalid if
  /// the total exceeds the memory limit.
  std::int64_t reserve(std::int64_t rows, std::int64_t columns = 1) {
    bytes_per_run += static_cast<double>(rows) * static_cast<double>(columns) * sizeof(double);
    host.require_memory(bytes_per_run, text("a table of ", rows, " by ", columns));
    return rows * columns;
  }

  /// A value for each state and action: [state * actions() + action].
  std::vector<double> action_table(double initial = 0) {
    return std::vector<double>(reserve(states(), actions()), initial);
  }
  std::vector<double> state_table(double initial = 0) {
    return std::vector<double>(reserve(states()), initial);
  }
};

namespace detail {

/// Reads observations from a batch.
class ObservationReader {
 public:
  explicit ObservationReader(const Spaces& spaces)
      : action_count_(spaces.actions()),
        mask_word_count_(spaces.legal_words()),
        vector_size_(spaces.vector().size()) {}

  [[gnu::always_inline]] Observation operator()(const rlhost_batch& batch,
                                                std::int64_t lane) const {
    return {.state = batch.state == nullptr ? 0 : batch.state[lane],
            .vector = {batch.vector + lane * vector_size_, vector_size_},
            .legal = {action_count_, batch.legal + lane * mask_word_count_},
            .player = batch.player == nullptr ? 0 : static_cast<int>(batch.player[lane]),
            .first = (batch.status[lane] & RLHOST_FIRST) != 0,
            .simulator = batch.simulator,
            .lane = lane};
  }

 private:
  int action_count_, mask_word_count_;
  std::size_t vector_size_;
};

}  // namespace detail
}  // namespace rlhost
