// A policy and a bias for the average criterion, from discounted problems with 1 - γ = δ near 0.
//
// Howard's multichain method visits policies whose bias is as large as 9^n. A discount keeps every
// value within 1 / δ of the rewards. Its own error is removed by proximal steps: with the rewards
// r + δh, the next solution h' has r + Ph' - h' = δ(h' - h), which tends to the gain by a factor of
// δ times the mixing time at each step.
#pragma once

#include <array>

#include "../precise/policy_iteration.hpp"

namespace planners {

class VanishingDiscountSolver {
 public:
  /// If `components` is given, the model has only their inner pairs, and so one gain in each.
  VanishingDiscountSolver(const Mdp& mdp, double tolerance,
                          const Lists<State>* components = nullptr)
      : iteration(choose_max_rewards(mdp), PreciseValues(mdp.states + 1), LinearMethod::automatic),
        mdp_(mdp),
        components_(components),
        tolerance_(tolerance),
        threshold_(epsilon * find_min_reward_magnitude(mdp)),
        residuals_(mdp.states, 0.0) {}

  /// Its values are the bias, plus a constant in each closed class.
  ProperPolicyIteration iteration;

  /// Takes steps until the residuals converge, or until the budget is spent.
  void run() {
    constexpr double max_sweep_count = 100'000;
    mdp_.work->run_within(mdp_.get_budget(max_sweep_count), [&] {
      // An iterative linear solver cannot take the smaller values of δ.
      if (run_steps(0x1p-36)) return;
      for (const double delta : {0x1p-60, 0x1p-76}) {
        mdp_.work->log_handover("the model mixes too slowly; trying a discount closer to 1");
        iteration.discard_chain(LinearMethod::elimination);
        if (run_steps(delta)) return;
      }
    });
    iteration.discard_chain();
  }

 private:
  static Choices choose_max_rewards(const Mdp& mdp) {
    Answer answer(mdp, nullptr);
    for (Index s = 0; s < mdp.states; ++s) {
      if (!mdp.terminal(s)) answer.choices[s] = mdp.get_rank(s, mdp.find_max_reward_pair(s));
    }
    return std::move(answer.choices);
  }

  static double find_min_reward_magnitude(const Mdp& mdp) {
    double magnitude = infinity;
    for (Index pair = 0; pair < mdp.pairs(); ++pair) {
      if (mdp.reward[pair] != 0) magnitude = std::min(magnitude, std::abs(mdp.reward[pair]));
    }
    return magnitude < infinity ? magnitude : 0;
  }

  /// The rounding of the policy's rewards and values in some states. Other rewards do not count, as
  /// a model may forbid an action by a huge penalty.
  [[nodiscard]] double get_noise(const auto& states) const {
    double noise = threshold_;
    for (const Index s : states) {
      if (mdp_.terminal(s)) continue;
      const double reward = mdp_.reward[mdp_.first_pair[s] + iteration.choices[s]];
      noise = std::max(noise,
                       epsilon * (std::abs(reward) + epsilon * std::abs(iteration.values[s].high)));
    }
    return noise;
  }

  /// Returns whether the residuals converged.
  bool run_steps(double delta) {
    constexpr int max_step_count = 4;
    Vector rewards(mdp_.pairs());
    Mdp discounted = mdp_.with_rewards(rewards);
    // With `discount` left at 1, the equation is r + Ph - h = δh. That is a discount of 1 / (1 +
    // δ).
    discounted.discount_gap = delta;
    const bool can_end = mdp_.can_end();
    double spread = infinity;
    for (int step = 0; step < max_step_count; ++step) {
      // Taking out the gain keeps the values small.
      const double shift = can_end ? 0 : compute_range<double>(residuals_).get_midpoint();
      const PreciseValues previous = iteration.values;
      write_rewards(delta, shift, rewards);
      iteration.run(discounted, {threshold_, 0});
      const double previous_spread =
          std::exchange(spread, update_residuals(previous, delta, shift));
      if (spread == 0) return true;
      if (!(spread < previous_spread / 100)) break;
    }
    return spread <= tolerance_ / 1000;
  }

  /// Between two wells of a chain the bias is steep, and an advantage has a large rounding error.
  /// As those states are rarely visited, a bonus there absorbs the error and hardly changes the
  /// gain.
  void write_rewards(double delta, double shift, Vector& rewards) const {
    const double noise = get_noise(std::views::iota(Index{0}, mdp_.states));
    mdp_.work->charge(2 * mdp_.get_sweep_work());
    for (Index s = 0; s < mdp_.states; ++s) {
      for (const Index pair : mdp_.get_pairs(s)) {
        const double error = compute_advantage(mdp_, iteration.values, s, pair).error;
        const double bonus = 4 * std::max(0.0, error - 1000 * noise);
        rewards[pair] = mdp_.reward[pair] + (delta * iteration.values[s].high - shift + bonus);
      }
    }
  }

  /// Returns how far the residuals are from the gains, as far as they show it; 0 if within noise.
  double update_residuals(const PreciseValues& previous, double delta, double shift) {
    double change = 0;
    for (Index s = 0; s < mdp_.states; ++s) {
      if (mdp_.terminal(s)) continue;
      const double residual = delta * (iteration.values[s] - previous[s]) + shift;
      change = std::max(change, std::abs(residual - std::exchange(residuals_[s], residual)));
    }
    const auto get_spread = [&](const auto& states, double max_spread) {
      Range range;
      for (const Index s : states) range.include(residuals_[s]);
      const double spread = std::min(max_spread, range.get_radius());
      return spread <= 16 * get_noise(states) ? 0 : spread;
    };
    if (components_ == nullptr) return get_spread(std::views::iota(Index{0}, mdp_.states), change);
    double spread = 0;
    for (Index k = 0; k < components_->size(); ++k)
      spread = std::max(spread, get_spread((*components_)[k], infinity));
    return spread;
  }

  const Mdp& mdp_;
  const Lists<State>* components_;
  double tolerance_, threshold_;
  Vector residuals_;  // r + Ph - h, under the policy.
};

}  // namespace planners
