// Real-time dynamic programming (Barto, Bradtke and Singh, 1995; Sutton and Barto, section 8.7).
// Given the true model, it backs up each state that it visits, and then acts on those values:
//
//   V(S) ← max r(S, a) + γ Σ p(s′ | S, a) V(s′)
//
// Greedy behaviour finds the optimum only from values that are too high, which is the default.
#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <stdexcept>
#include <vector>

#include <rlhost/agent.hpp>

#include "../common/exploration.hpp"
#include "optimism.hpp"

namespace dyna {

struct Rtdp {
  static constexpr auto name = "rtdp";
  static constexpr auto help = "Value iteration on the true model, in the states that it visits";
  static constexpr std::uint64_t needs =
      RLHOST_NEEDS_STATES | RLHOST_NEEDS_DISCRETE_ACTIONS | RLHOST_NEEDS_MODEL;

  common::Exploration exploration;
  std::optional<double> initial_value;

  rlhost::Model model;
  double discount = 1;
  std::vector<double> v, updates;  ///< For each of the model's states.
  std::vector<double> row;

  Rtdp() { exploration.epsilon = {}; }

  void declare(rlhost::Parameters& p) {
    exploration.declare(p);
    p.add("initial_value", initial_value,
          "The first estimate of every value; by default a bound that no value exceeds")
        .range(-1e100, 1e100);
  }

  void prepare(rlhost::Task& task) {
    if (task.horizon > 0) {
      throw rlhost::Invalid(
          "it keeps one value for each state, and a horizon needs one for each step");
    }
    task.require_finite_returns();
    model = task.model;
    discount = task.discount;
    exploration.prepare(task);
    row.resize(task.actions());
    updates.resize(task.reserve(model.states));
    v.assign(task.reserve(model.states + 1),
             initial_value ? *initial_value : optimistic_value(model, discount));
    for (std::int64_t state = 0; state <= model.states; ++state) {
      if (model.terminal(state)) v[state] = 0;
    }
    task.gauges = {"updates", "share_never_updated", "share_updated_up_to_10",
                   "share_updated_up_to_100"};
  }

  int act(const rlhost::Observation& observation, rlhost::Random& random) {
    const std::int64_t state = find(observation);
    look_ahead(state, row);
    v[state] =
        rlhost::row_max(rlhost::Row{row.data(), observation.legal.actions}, observation.legal);
    ++updates[state];
    return exploration.choose(row.data(), observation, random);
  }

  void learn(const rlhost::Transition& step, rlhost::Random& /*random*/) {
    exploration.count(step);
  }

  [[nodiscard]] std::int64_t find(const rlhost::Observation& observation) const {
    const std::int64_t state = model.find(observation.state);
    if (state < 0) {
      throw std::out_of_range(rlhost::text("the model lacks the state ", observation.state));
    }
    return state;
  }

  /// Writes the value of each legal action.
  void look_ahead(std::int64_t state, std::span<double> out) const {
    for (std::int64_t pair = model.first_pair[state]; pair < model.first_pair[state + 1]; ++pair) {
      out[model.action[pair]] = model.reward[pair] + discount * model.expected(pair, v.data());
    }
  }

  [[nodiscard]] double state_value(const rlhost::Observation& observation) const {
    return v[find(observation)];
  }
  void action_values(const rlhost::Observation& observation, std::span<double> out) const {
    std::fill(out.begin(), out.end(), 0.0);
    look_ahead(find(observation), out);
  }
  void set_state_value(const rlhost::Observation& observation, double value) {
    const std::int64_t state = find(observation);
    if (!model.terminal(state)) v[state] = value;
  }

  /// The shares are of the states that are not terminal.
  void gauges(std::span<double> out) const {
    std::fill(out.begin(), out.end(), 0.0);
    double live = 0;
    for (std::int64_t state = 0; state < model.states; ++state) {
      if (model.terminal(state)) continue;
      ++live;
      out[0] += updates[state];
      out[1] += updates[state] == 0 ? 1 : 0;
      out[2] += updates[state] <= 10 ? 1 : 0;
      out[3] += updates[state] <= 100 ? 1 : 0;
    }
    for (double& share : out.subspan(1)) share /= rlhost::max(live, 1);
  }
};

}  // namespace dyna
