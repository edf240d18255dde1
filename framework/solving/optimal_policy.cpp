#include "framework/solving/optimal_policy.hpp"

#include <algorithm>
#include <cmath>
#include <format>
#include <limits>

#include "framework/base/interrupt.hpp"
#include "framework/base/services.hpp"
#include "framework/solving/chain.hpp"

namespace rlhost::framework {
namespace {

/// A flag for each state, or for each pair.
using Mask = std::vector<std::uint8_t>;

/// Returns the tied pairs except the planner's choice. With `exact`, Q must match within rounding.
Mask find_alternatives(const Solution& optimum, bool exact) {
  constexpr double rounding = 8 * std::numeric_limits<double>::epsilon();
  const Model& model = *optimum.model;
  Mask alternatives(model.pairs());
  for (std::int64_t s = 0; s < model.states; ++s) {
    const std::int64_t first = model.first_pair[s];
    const std::int64_t last = model.first_pair[s + 1];
    const std::int64_t chosen =
        std::find(model.action + first, model.action + last, optimum.actions[s]) - model.action;
    for (std::int64_t pair = first; pair < last; ++pair) {
      if (pair == chosen || optimum.tied[pair] == 0) continue;
      const double q = optimum.action_values[pair];
      const double best = chosen < last ? optimum.action_values[chosen] : NAN;
      const bool equal = q == best || std::abs(q - best) < rounding * std::abs(best);
      alternatives[pair] = !exact || equal ? 1 : 0;
    }
  }
  return alternatives;
}

/// The limit is finite, because evaluating a mixture can cost far more than finding the optimum.
std::int64_t compute_verification_work_limit(const Solution& optimum) {
  const double work_per_outcome = 3000 + 10 * static_cast<double>(optimum.criterion.horizon);
  return to_work_limit(1e9 + 10 * static_cast<double>(optimum.work) +
                       work_per_outcome * static_cast<double>(optimum.model->outcomes()));
}

/// Whether the mixture may enter a zero-reward loop that the planner's own policy avoids. The
/// values do not show that.
bool loses_termination(const Solution& optimum, std::span<const double> mixture) {
  return is_total_reward(optimum.criterion) && !is_proper_policy(*optimum.model, mixture) &&
         is_proper_policy(*optimum.model, optimum.make_policy_table());
}

/// Returns the states in which the mixture is not proved to attain the optimal value or gain.
Mask find_unverified_states(const Solution& optimum, const Agent& evaluator,
                            std::span<const double> mixture) {
  Mask unverified(optimum.model->states, 1);
  if (loses_termination(optimum, mixture)) return unverified;
  Solution mixed;
  try {
    mixed = solve(evaluator, optimum.model, mixture, compute_verification_work_limit(optimum));
  } catch (const std::exception& error) {
    if (InterruptScope::interrupted() != 0) throw;
    log_debug(std::format("the mixture of tied actions could not be evaluated: {}", error.what()));
  }
  if (!mixed.converged || !mixed.evaluated) return unverified;
  const auto member = optimum.criterion.average != 0 ? &Solution::gains : &Solution::values;
  // Over a horizon, later stages have the planner's own actions, so only stage 0 can differ.
  for (std::size_t s = 0; s < unverified.size(); ++s) {
    const double minimum = (optimum.*member)[s] - (optimum.error_bound + mixed.error_bound);
    // An optimal value of -inf or NaN sets no minimum.
    unverified[s] = minimum > -INFINITY && !((mixed.*member)[s] >= minimum) ? 1 : 0;
  }
  return unverified;
}

/// Intersects `shared` with `allowed` in the given states. Returns whether it changed.
bool narrow_mixture(const Model& model, const Mask& states, const Mask& allowed, Mask& shared) {
  bool changed = false;
  for (std::int64_t s = 0; s < model.states; ++s) {
    if (states[s] == 0) continue;
    for (std::int64_t pair = model.first_pair[s]; pair < model.first_pair[s + 1]; ++pair) {
      if (allowed[pair] == 0 && std::exchange(shared[pair], 0) != 0) changed = true;
    }
  }
  return changed;
}

}  // namespace

std::vector<double> make_optimal_policy_table(const Solution& optimum, const Agent& evaluator) {
  const Model& model = *optimum.model;
  const Mask no_pairs(model.pairs());
  Mask shared = find_alternatives(optimum, false);
  // The fallbacks are applied from the back, once each, so there are at most three evaluations.
  std::vector<Mask> fallbacks{no_pairs, find_alternatives(optimum, true)};
  for (bool changed = true; changed && shared != no_pairs;) {
    std::vector<double> mixture = optimum.make_policy_table(shared);
    const Mask unverified = find_unverified_states(optimum, evaluator, mixture);
    if (std::ranges::count(unverified, 1) == 0) return mixture;
    for (changed = false; !changed && !fallbacks.empty(); fallbacks.pop_back())
      changed = narrow_mixture(model, unverified, fallbacks.back(), shared);
  }
  return optimum.make_policy_table();
}

}  // namespace rlhost::framework
