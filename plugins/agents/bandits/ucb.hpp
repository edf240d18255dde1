// Upper confidence bounds (Sutton and Barto, section 2.7). Untried arms come first, and then
//
//   A = argmax Q(a) + c √(ln t / N(a))
#pragma once

#include "action_value_method.hpp"

namespace bandit_agents {

struct Ucb : ActionValueMethod {
  static constexpr auto name = "ucb";
  static constexpr auto help = "Pulls the arm with the highest upper confidence bound";

  double c = 2;

  double* time = nullptr;
  rlhost::simd::Array uncertainty;  // 1 / √N(a), kept because one arm's changes in a step.

  void declare(rlhost::Parameters& p) {
    p.add("c", c, "The weight of the confidence bonus").range(0, 1e100);
    declare_estimates(p);
  }

  void allocate(rlhost::simd::Storage& storage) {
    allocate_estimates(storage);
    time = storage.column(1.0);
    uncertainty = storage.array(arms, rlhost::infinity);
  }

  template <class L>
  RLHOST_INLINE L::Index act(const L& lanes) {
    using rlhost::select, rlhost::sqrt;
    const auto weight = c * sqrt(rlhost::log(lanes.load(time)));
    const auto estimates = q.row(lanes);
    const auto bounds = rlhost::changed(estimates, [&](int arm, const auto& value) RLHOST_LAMBDA {
      const auto spread = uncertainty.get(lanes, arm);
      return select(spread == rlhost::infinity, spread, value + weight * spread);
    });
    return rlhost::greedy(bounds, lanes.legal(), lanes.random_bits());
  }

  template <class L>
  RLHOST_INLINE void learn(const L& lanes) {
    using rlhost::sqrt;
    update(lanes);
    uncertainty.cell(lanes, lanes.actions())
        .set(1.0 / sqrt(pulls.cell(lanes, lanes.actions()).get()));
    lanes.store(time, lanes.load(time) + 1.0);
  }
};

}  // namespace bandit_agents
