// With V the policy's values and T its expected steps, U = V + βT is its value for a bonus of β on
// each step. Once no action improves on U, no policy earns more than U. The bonus is 2^64 times the
// rounding error of an advantage, so the check needs no further error analysis.
#include "multiprecision.hpp"

#include <boost/multiprecision/cpp_bin_float.hpp>

#include "../linear/sparse_elimination.hpp"

namespace planners {
namespace {

using Real = boost::multiprecision::number<
    boost::multiprecision::cpp_bin_float<320, boost::multiprecision::digit_base_2>,
    boost::multiprecision::et_off>;
using Reals = std::vector<Real>;

constexpr double relative_bonus = 0x1p-256, max_steps = 0x1p220;
/// The work of an operation on a Real, relative to one on a double.
constexpr Index operation_work = 100;

/// The advantage times the row's sum, which is 1 only within rounding.
Real compute_scaled_advantage(const Mdp& mdp, const Reals& values, Index s, Index pair) {
  Real sum = 0;
  for (const Index i : mdp.get_outcomes(pair))
    sum += (values[mdp.next[i]] - values[s] + mdp.reward[pair]) * mdp.probability[i];
  return sum;
}

struct PolicyValues {
  Reals values, steps;
};

std::optional<PolicyValues> evaluate_choices(const Mdp& mdp, const Choices& choices) {
  const Matrix matrix = build_policy_matrix(mdp, choices);
  std::optional<Order> order = find_elimination_order(matrix, mdp.get_free_bytes() / 4, *mdp.work);
  if (!order) return std::nullopt;
  // A loop that never ends gets more than `max_steps` steps, and no pivot is 0.
  const Real min_deficit = ldexp(Real(1), -1000);
  const SparseFactors<Real> factors(matrix, *std::move(order), min_deficit, *mdp.work,
                                    operation_work);
  PolicyValues policy{Reals(mdp.states + 1), Reals(mdp.states + 1)};
  for (Index s = 0; s < mdp.states; ++s) {
    if (mdp.terminal(s)) continue;
    const Index pair = mdp.first_pair[s] + choices[s];
    for (const Index i : mdp.get_outcomes(pair)) policy.steps[s] += mdp.probability[i];
    policy.values[s] = policy.steps[s] * mdp.reward[pair];
  }
  factors.solve(policy.values);
  factors.solve(policy.steps);
  return policy;
}

/// Returns whether any action's advantage on `upper` exceeds -`margin`.
bool improve_choices(const Mdp& mdp, const Reals& upper, const Real& margin, Choices& choices) {
  mdp.work->charge(operation_work * mdp.get_sweep_work());
  bool is_improvable = false;
  for (Index s = 0; s < mdp.states; ++s) {
    Real best = -margin;
    for (const Index pair : mdp.get_pairs(s)) {
      const Real advantage = compute_scaled_advantage(mdp, upper, s, pair);
      if (advantage <= best) continue;
      best = advantage;
      choices[s] = mdp.get_rank(s, pair);
      is_improvable = true;
    }
  }
  return is_improvable;
}

}  // namespace

std::optional<Enclosure> solve_in_multiprecision(const Mdp& mdp, Choices choices) {
  constexpr int max_iterations = 200;
  for (int iteration = 0; iteration < max_iterations; ++iteration) {
    mdp.work->count_iteration();
    const std::optional<PolicyValues> policy = evaluate_choices(mdp, choices);
    if (!policy) break;
    const Real step_count = std::ranges::max(policy->steps);
    if (step_count > max_steps) break;
    Real scale = mdp.get_reward_range().get_magnitude();
    for (const Real& value : policy->values) scale = std::max(scale, abs(value));
    if (scale > std::numeric_limits<double>::max()) break;
    const Real bonus = scale * relative_bonus;
    Reals upper = policy->values;
    for (Index s = 0; s < mdp.states; ++s) upper[s] += bonus * policy->steps[s];
    if (improve_choices(mdp, upper, bonus / 2, choices)) continue;

    Enclosure enclosure{std::move(choices), PreciseValues(mdp.states + 1), {}};
    for (Index s = 0; s < mdp.states; ++s)
      enclosure.values[s].high = static_cast<double>(policy->values[s]);
    enclosure.accuracy = {static_cast<double>(2 * bonus * step_count + epsilon * scale), true};
    return enclosure;
  }
  return std::nullopt;
}

}  // namespace planners
