// What the one-step control methods share: a table of action values, ε-greedy behaviour, and
//
//   Q(S, A) ← Q(S, A) + α (R + γ V' − Q(S, A))
//
// They differ in V', their estimate of the next state, which is 0 after termination.
#pragma once

#include <algorithm>

#include <rlhost/simd.hpp>

#include "../common/estimates.hpp"
#include "../common/exploration.hpp"

namespace temporal_difference {

struct OneStepControl : common::ExplorationParameters, common::EstimateParameters {
  double discount = 1;
  std::int64_t states = 0;
  int actions = 0;
  rlhost::simd::Table q;
  rlhost::simd::LaneRate alpha, exploration;
  std::int64_t* acted_in = nullptr;
  double* acted_value = nullptr;  // Q(S, A), kept because the choice of A has it at hand.

  void declare(rlhost::Parameters& p) {
    ExplorationParameters::declare(p);
    EstimateParameters::declare(p);
  }

  void prepare(rlhost::Task& task) {
    task.require_finite_returns();
    discount = task.discount;
    states = task.states();
    actions = task.actions();
    task.reserve(states, actions * (step_size.by_visit() ? 2 : 1) + (epsilon.by_visit() ? 1 : 0));
  }

  void allocate(rlhost::simd::Storage& storage) {
    q = storage.table(states, actions, initial_value);
    alpha = {step_size, storage, states, actions};
    exploration = {epsilon, storage, states};
    acted_in = storage.column<std::int64_t>();
    acted_value = storage.column<double>();
  }

  template <class L>
  struct Choice {
    L::Index action;
    L::Real value;
  };

  template <class L>
  RLHOST_INLINE Choice<L> choose(const L& lanes) const {
    const auto bits = lanes.random_bits();
    const auto row = q.row(lanes);
    const auto action =
        rlhost::epsilon_greedy(row, lanes.legal(), exploration(lanes, lanes.state()), bits);
    return {action, row.at(action)};
  }

  template <class L>
  RLHOST_INLINE L::Index act(const L& lanes) {
    const Choice<L> choice = choose(lanes);
    lanes.store(acted_in, lanes.state());
    lanes.store(acted_value, choice.value);
    return choice.action;
  }

  /// Returns the new Q(S, A).
  template <class L>
  RLHOST_INLINE L::Real update(const L& lanes, const L::Real& next_value) {
    using rlhost::select;
    const auto state = lanes.load(acted_in);
    const auto action = lanes.action();
    const auto value = lanes.load(acted_value);
    const auto target = lanes.reward() + select(lanes.terminated(), 0.0, discount * next_value);
    const auto updated = value + alpha(lanes, state, action) * (target - value);
    q.cell(lanes, state, action).set(updated);
    alpha.count(lanes, state, action);
    exploration.count(lanes, state);
    return updated;
  }

  void action_values(std::int64_t lane, const rlhost::Observation& observation,
                     std::span<double> out) const {
    std::copy_n(q.row_of(lane, observation.state).begin(), actions, out.begin());
  }
  void set_action_values(std::int64_t lane, const rlhost::Observation& observation,
                         std::span<const double> values) const {
    std::copy(values.begin(), values.end(), q.row_of(lane, observation.state).begin());
  }
};

}  // namespace temporal_difference
