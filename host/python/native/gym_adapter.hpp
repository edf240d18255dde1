// Steps instances of an environment under Gymnasium's conventions: a reset returns no reward and
// never terminates, and every action of the action space is accepted.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "framework/plugin_api/stepper.hpp"

namespace rlhost::python {

class GymAdapter {
 public:
  struct Options {
    bool reject_illegal = false;  ///< Otherwise the nearest legal action is used.
    bool autoreset = false;       ///< The step after an episode ends resets it.
  };

  enum class Phase : std::uint8_t {
    active,
    terminal_at_reset,  ///< It terminated at the reset, and its only step returns that reward.
    ended
  };

  struct Instance {
    std::int64_t lane = 0;
    Phase phase = Phase::ended;
    // The remaining members are the result of the last reset or step.
    bool stepped = false, terminated = false, truncated = false;
    std::int32_t substitute = -1;  ///< The action that replaced an illegal one, or -1.
    double reward = 0;
  };

  GymAdapter(framework::Problem problem, std::int64_t count, Options options);

  /// Starts a new run of every instance. A reset must follow.
  void seed(std::span<const std::uint64_t> seeds);
  /// False before the first seed(), and after a plugin failure until the next seed().
  [[nodiscard]] bool is_seeded() const { return is_seeded_; }

  /// Resets the instances that `mask` selects, or all of them if it is empty.
  void reset(std::span<const bool> mask);
  /// Resets the first instance into a state of the model.
  void start_from(std::int64_t state);
  /// If an action is rejected, no instance is stepped.
  void step(std::span<const std::int64_t> actions);
  void step(std::span<const double> actions);

  /// The copy has the same states, and independent random streams from `seeds`.
  [[nodiscard]] std::unique_ptr<GymAdapter> copy(std::span<const std::uint64_t> seeds) const;

  [[nodiscard]] const framework::Problem& problem() const { return problem_; }
  [[nodiscard]] const std::vector<Instance>& instances() const { return instances_; }
  /// Requires a previous seed(), as does get_state().
  [[nodiscard]] const framework::Batch& batch() const { return stepper_->batch; }
  [[nodiscard]] std::string render(std::int64_t instance) const;
  /// Fills [instance][action] with 1 for a legal action. Before the first seed(), an environment
  /// with action masks has no legal action.
  void write_action_masks(std::span<std::int8_t> masks) const;

  /// The observation of a `terminal_at_reset` instance, which is one past the last state. It is -1
  /// unless the model has episodes that terminate at their reset.
  [[nodiscard]] std::int64_t terminal_at_reset_state() const { return terminal_at_reset_state_; }
  [[nodiscard]] std::int64_t get_state(const Instance& instance) const {
    const bool is_empty = instance.phase != Phase::active && stepper_->get_time(instance.lane) == 0;
    return is_empty && terminal_at_reset_state_ >= 0 ? terminal_at_reset_state_
                                                     : batch().state[instance.lane];
  }

 private:
  void require_seeded() const;
  void require_steppable(std::size_t value_count, std::size_t values_per_instance) const;
  [[nodiscard]] std::int64_t resolve_action(const Instance& instance, std::int64_t action) const;
  std::int64_t compact_active_lanes();
  void advance();
  void reset_pending_lanes();
  void begin_episode(Instance& instance);
  /// Calls `function(*stepper_)`. If it throws, the environment must be seeded again.
  void call_stepper(auto function);

  framework::Problem problem_;
  Options options_;
  std::int64_t terminal_at_reset_state_ = -1;
  std::unique_ptr<framework::Stepper> stepper_;  // Null until the first seed().
  bool is_seeded_ = false;
  std::vector<Instance> instances_;
  std::vector<std::int64_t> instance_index_;  // Indexed by lane.
  std::vector<std::int64_t> reset_lanes_;
};

}  // namespace rlhost::python
