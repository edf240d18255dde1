// How a learner of action values behaves: ε-greedily, on values to which it may add normal noise.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <rlhost/greedy.hpp>
#include <rlhost/parameters.hpp>
#include <rlhost/schedule.hpp>
#include <rlhost/task.hpp>

namespace common {

inline void require_countable(const rlhost::Schedule& schedule, const rlhost::Task& task,
                              const char* parameter) {
  if (task.states() == 0 && schedule.by_visit()) {
    throw rlhost::Invalid(parameter,
                          "there are no states whose visits could be counted: let it decay "
                          "per \"update\" or per \"episode\"");
  }
}

/// The parameters, for one run and across lanes alike.
struct ExplorationParameters {
  rlhost::Schedule epsilon{0.1};
  rlhost::Schedule noise{0};

  void declare(rlhost::Parameters& p) {
    p.add("epsilon", epsilon, "The chance ε of a uniformly random action").range(0, 1);
    p.add("noise", noise, "The deviation of normal noise added to each value when choosing")
        .range(0, 1e100);
  }

  [[nodiscard]] bool noisy() const { return noise.initial > 0 || noise.minimum > 0; }
};

/// Turns the merits of actions into the greedy policy's probabilities, with ties shared equally.
inline void share_among_best(std::span<double> merits) {
  double best = -rlhost::infinity;
  for (const double merit : merits) best = rlhost::max(merit, best);
  int ties = 0;
  for (const double merit : merits) ties += merit == best ? 1 : 0;
  const double share = 1.0 / ties;
  for (double& merit : merits) merit = merit == best ? share : 0;
}

/// Of one run's values. Two actions are common, and choosing between them needs no loop.
RLHOST_INLINE int epsilon_greedy(const double* values, const rlhost::Legal& legal, double epsilon,
                                 rlhost::Random& random) {
  const std::uint64_t bits = random.bits();
  return static_cast<int>(
      legal.actions == 2 && legal.all()
          ? rlhost::epsilon_greedy(rlhost::Row{values, 2}, rlhost::Legal{2}, epsilon, bits)
          : rlhost::epsilon_greedy(rlhost::Row{values, legal.actions}, legal, epsilon, bits));
}

class Exploration : public ExplorationParameters {
 public:
  void prepare(rlhost::Task& task) {
    require_countable(epsilon, task, "epsilon");
    require_countable(noise, task, "noise");
    epsilon_ = rlhost::Rate(epsilon, task);
    noise_ = rlhost::Rate(noise, task);
    if (noisy()) perturbed_.resize(task.actions());
    steady_ = epsilon.constant() && !noisy();
  }

  /// `values` has one for each action.
  RLHOST_INLINE int choose(const double* values, const rlhost::Observation& observation,
                           rlhost::Random& random) {
    double chance = epsilon.initial;
    if (!steady_) [[unlikely]] {
      chance = epsilon_(observation.state);
      if (!perturbed_.empty()) values = perturb(values, observation.state, random);
    }
    return epsilon_greedy(values, observation.legal, chance, random);
  }

  /// The ε of the next choice in a state.
  [[nodiscard]] double chance(std::int64_t state) const { return epsilon_(state); }

  /// Moves the schedules on. Call it once for each step.
  RLHOST_INLINE void count(const rlhost::Transition& step) {
    if (steady_) [[likely]]
      return;
    for (rlhost::Rate* rate : {&epsilon_, &noise_}) {
      rate->next(step.state);
      if (step.ended()) rate->end_episode();
    }
  }

 private:
  [[gnu::noinline]] const double* perturb(const double* values, std::int64_t state,
                                          rlhost::Random& random) {
    const double deviation = noise_(state);
    for (double& value : perturbed_) value = random.normal(*values++, deviation);
    return perturbed_.data();
  }

  bool steady_ = false;  ///< A constant ε, and no noise.
  rlhost::Rate epsilon_, noise_;
  std::vector<double> perturbed_;
};

}  // namespace common
