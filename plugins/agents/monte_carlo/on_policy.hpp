// Monte Carlo prediction and on-policy control (Sutton and Barto, sections 5.1 to 5.4). When an
// episode ends, each estimate that it visited moves towards the return that followed:
//
//   G ← R + γ G,  from the last step to the first
//
// G starts at 0 after termination, and at the last state's estimate after truncation.
#pragma once

#include <cstdint>
#include <vector>

#include <rlhost/agent.hpp>

#include "../common/episode.hpp"
#include "../common/tabular.hpp"
#include "visits.hpp"

namespace monte_carlo {

template <class Subject>
class MonteCarlo : public Subject {
 public:
  using Subject::discount;
  using Subject::values;

  MonteCarlo() { values.step_size = rlhost::Schedule::sample_average(); }

  void declare(rlhost::Parameters& p) {
    Subject::declare(p);
    visits_.declare(p);
  }

  void prepare(rlhost::Task& task) {
    Subject::prepare(task);
    common::require_episodes(task);
    visits_.prepare(task, values.size());
  }

  RLHOST_INLINE void learn(const rlhost::Transition& step, rlhost::Random& random) {
    const std::int64_t cell = Subject::cell(step);
    if (step.ended()) {
      const Step last{cell, step.reward, visits_.counts(cell)};
      back_up(back_up(last, Subject::final_value(step, random)));
    } else {
      if (episode_.size() == common::longest_wait) [[unlikely]]
        stop_waiting(values[cell]);
      episode_.emplace_back() = {cell, step.reward, visits_.visit(cell)};
    }
    Subject::count(step);
  }

 protected:
  /// Whether nothing would ever end an episode that the policy does not.
  bool may_loop_for_ever = false;

 private:
  struct Step {
    std::int64_t cell;
    double reward;
    bool counts;
  };

  /// Takes the return after a step, and gives the return from it.
  RLHOST_INLINE double back_up(const Step& step, double g) {
    g = step.reward + discount * g;
    if (step.counts) values.update(step.cell, g);
    return g;
  }

  RLHOST_INLINE void back_up(double g) {
    for (auto step = episode_.rbegin(); step != episode_.rend(); ++step) g = back_up(*step, g);
    episode_.clear();
    visits_.forget();
  }

  [[gnu::noinline]] void stop_waiting(double rest) {
    if (may_loop_for_ever) {
      throw rlhost::Invalid(
          rlhost::text("an episode has lasted ", common::longest_wait,
                       " steps, and the greedy policy may never end it: set a `step_limit`"));
    }
    back_up(rest);
  }

  Visits visits_;
  std::vector<Step> episode_;
};

struct Prediction : MonteCarlo<common::Prediction> {
  static constexpr auto name = "monte_carlo_prediction";
  static constexpr auto help = "Estimates a policy's values from the returns of whole episodes";
};

struct Control : MonteCarlo<common::Control> {
  static constexpr auto name = "monte_carlo";
  static constexpr auto help =
      "Improves an ε-greedy policy from the returns of whole episodes\n"
      "With `exploring_starts` and an `epsilon` of 0 it learns the optimal values.";

  bool exploring_starts = false;

  void declare(rlhost::Parameters& p) {
    MonteCarlo::declare(p);
    p.add("exploring_starts", exploring_starts,
          "Open episodes with a uniformly drawn state and action");
  }

  void prepare(rlhost::Task& task) {
    MonteCarlo::prepare(task);
    if (exploring_starts) task.needs |= RLHOST_NEEDS_EXPLORING_STARTS;
    may_loop_for_ever = exploring_starts && exploration.epsilon.initial == 0 &&
                        !exploration.noisy() && task.step_limit == 0 && task.horizon == 0;
  }

  RLHOST_INLINE int act(const rlhost::Observation& observation, rlhost::Random& random) {
    if (exploring_starts && observation.first) return any_action(observation, random);
    return MonteCarlo::act(observation, random);
  }
};

}  // namespace monte_carlo
