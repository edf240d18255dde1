// Lets an agent simulate actions in a private copy of its run. The agent declares
// RLHOST_NEEDS_SIMULATOR, and opens a simulation in `act` or in a member that reads a table:
//
//   rlhost::Simulation ahead(task, observation);
//   double total = 0;
//   while (!ahead.ended()) total += ahead.step(some_action(ahead.observation(), ahead.random));
//   ahead.restart();
//
// The copy has the run's dynamics and its time in the episode, and an independent random stream.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <stdexcept>

#include <rlhost/abi.h>
#include <rlhost/random.hpp>
#include <rlhost/task.hpp>

namespace rlhost {

/// A simulation must not outlive the call that received the observation.
class Simulation {
 public:
  /// A task is a `Spaces`, which an agent may keep a copy of.
  Simulation(const Spaces& spaces, const Observation& from)
      : table_(open_simulation(from)), batch_(*table_->batch), read_observation_(spaces) {
    random = Random::seeded(table_->seed);
  }

  /// Restores the current state of the real run.
  void restart() { detail::call_host(table_->restore, table_->self, 0, RLHOST_REAL_RUN); }

  /// Returns the reward.
  RLHOST_INLINE double step(int action) {
    batch_.action[0] = action;
    return advance();
  }
  double step(std::span<const double> action) {
    std::copy(action.begin(), action.end(), batch_.real_action);
    return advance();
  }

  /// The observation's pointers are valid until the next step.
  [[nodiscard]] RLHOST_INLINE Observation observation() const {
    return read_observation_(batch_, 0);
  }
  [[nodiscard]] bool terminated() const { return has(batch_.status[0], RLHOST_TERMINATED); }
  [[nodiscard]] bool ended() const {
    return has(batch_.status[0], RLHOST_TERMINATED | RLHOST_TRUNCATED);
  }

  /// The stream for the agent's own draws, so that a search leaves the agent unchanged.
  Random random{};

 private:
  struct Deleter {
    void operator()(const rlhost_simulation* table) const { table->release(table->self); }
  };

  static const rlhost_simulation* open_simulation(const Observation& from) {
    if (from.simulator == nullptr) {
      throw std::logic_error(
          "a simulation needs RLHOST_NEEDS_SIMULATOR, and an observation of the real run");
    }
    const rlhost_simulation* opened = nullptr;
    detail::call_host(from.simulator->open, from.simulator->self, from.lane, 1, &opened);
    return opened;
  }

  RLHOST_INLINE double advance() {
    detail::call_host(table_->step, table_->self);
    return batch_.reward[0];
  }

  std::unique_ptr<const rlhost_simulation, Deleter> table_;
  rlhost_batch batch_;
  detail::ObservationReader read_observation_;
};

}  // namespace rlhost
