// Values in double-double precision. Rounding a value to a double leaves a residual of ε|V| at each
// step, which an episode of 1e16 steps turns into an error as large as V. Here only differences of
// values are rounded, so the error of an advantage is relative to how much V varies over one step.
#pragma once

#include "../core/answer.hpp"

namespace planners {

/// The unevaluated sum high + low, where `high` is the nearest double.
struct DoubleDouble {
  double high = 0, low = 0;

  DoubleDouble& operator+=(double x) {
    const DoubleDouble sum = add_exactly(high, x);
    return *this = add_exactly(sum.high, sum.low + low);
  }
  DoubleDouble& operator-=(DoubleDouble x) { return (*this += -x.high) += -x.low; }
  friend double operator-(DoubleDouble a, DoubleDouble b) {
    return (a.high - b.high) + (a.low - b.low);
  }

  /// Knuth's two-sum.
  static DoubleDouble add_exactly(double a, double b) {
    const double sum = a + b;
    const double b_part = sum - a;
    return {sum, (a - (sum - b_part)) + (b - b_part)};
  }
};

/// [state], and a last entry of 0 for the end of the episode.
using PreciseValues = std::vector<DoubleDouble>;

/// The largest finite |V(s)|.
inline double get_magnitude(const PreciseValues& values) {
  double magnitude = 0;
  for (const DoubleDouble& value : values) {
    if (std::isfinite(value.high)) magnitude = std::max(magnitude, std::abs(value.high));
  }
  return magnitude;
}

inline PreciseValues widen_values(const Values& values) {
  PreciseValues precise(values.relative.size());
  for (Index s = 0; s < std::ssize(precise); ++s) {
    precise[s] = values.is_finite(s) ? DoubleDouble::add_exactly(values.offset, values.relative[s])
                                     : DoubleDouble{values.relative[s], 0};
  }
  return precise;
}

/// Rounds the values relative to their common part, if the model is discounted.
inline Values round_values(const Mdp& mdp, const PreciseValues& precise) {
  Values values(mdp.states);
  Range range;
  for (Index s = 0; s < mdp.states; ++s) range.include(precise[s].high);
  if (mdp.discount < 1 && std::abs(range.get_midpoint()) > 4 * range.get_radius())
    values.offset = range.get_midpoint();
  for (Index s = 0; s <= mdp.states; ++s)
    values.relative[s] = precise[s] - DoubleDouble{values.offset, 0};
  return values;
}

struct PreciseAdvantage {
  double value = 0;
  double error = 0;             ///< A bound on the rounding error of `value`.
  double move_probability = 0;  ///< Of leaving the state, by a transition or by discounting.

  /// The advantage below which an action is not told from a tie. `threshold` is per move, so that
  /// an action which rarely leaves its state is judged like one that always does.
  [[nodiscard]] double get_noise(const DoubleDouble& state_value, double threshold) const {
    const double resolution = 4 * epsilon * epsilon * std::abs(state_value.high);
    return error + move_probability * (threshold + resolution);
  }
};

/// The advantage of a pair, as defined in core/backup.hpp, if it paid `reward`.
inline PreciseAdvantage compute_advantage(const Mdp& mdp, const PreciseValues& values, Index s,
                                          Index pair, double reward) {
  const DoubleDouble origin = values[s];
  double drift = 0, variation = 0, move_probability = mdp.discount_gap, row_sum = 0;
  for (Index i = mdp.first_outcome[pair]; i < mdp.first_outcome[pair + 1]; ++i) {
    const double high = values[mdp.next[i]].high - origin.high;
    const double low = values[mdp.next[i]].low - origin.low;
    drift += mdp.probability[i] * (high + low);
    variation += mdp.probability[i] * (std::abs(high) + std::abs(low));
    row_sum += mdp.probability[i];
    move_probability += mdp.next[i] == s ? 0 : mdp.probability[i];
  }
  const double decay = mdp.discount_gap * origin.high;
  const auto term_count = static_cast<double>(mdp.get_successors(pair).size() + 3);
  // Even an underflow matters, if it recurs on each of 1e300 steps.
  const double underflow_error = move_probability > 0 ? 1e-280 : 0;
  return {reward - decay + mdp.discount * drift,
          (epsilon * term_count + std::abs(row_sum - 1)) * variation +
              3 * epsilon * (std::abs(reward) + std::abs(decay)) + underflow_error,
          move_probability};
}

inline PreciseAdvantage compute_advantage(const Mdp& mdp, const PreciseValues& values, Index s,
                                          Index pair) {
  PreciseAdvantage advantage = compute_advantage(mdp, values, s, pair, mdp.reward[pair]);
  if (mdp.reward_error != nullptr) advantage.error += mdp.reward_error[pair];
  return advantage;
}

/// The advantage of following a policy for one step. `reward`, if given, replaces all rewards.
inline PreciseAdvantage compute_policy_advantage(const Mdp& mdp, const PreciseValues& values,
                                                 Index s, const Policy& policy,
                                                 const double* reward = nullptr) {
  PreciseAdvantage sum;
  double magnitude = 0;
  int term_count = 0;
  policy.for_each_pair(mdp, s, [&](Index pair, double probability) {
    const PreciseAdvantage term = reward != nullptr
                                      ? compute_advantage(mdp, values, s, pair, *reward)
                                      : compute_advantage(mdp, values, s, pair);
    sum.value += probability * term.value;
    sum.error += probability * term.error;
    sum.move_probability += probability * term.move_probability;
    magnitude += probability * std::abs(term.value);
    ++term_count;
  });
  if (term_count == 0) {
    const double value =
        DoubleDouble{reward != nullptr ? *reward : mdp.get_stop_reward(s), 0} - values[s];
    return {value, epsilon * (std::abs(value) + std::abs(values[s].low)), 1};
  }
  sum.error += epsilon * term_count * magnitude;
  return sum;
}

/// The smallest advantage that matters: `absolute`, or `relative` times the largest value.
struct Threshold {
  double absolute = 0, relative = 0;

  [[nodiscard]] double get(const PreciseValues& values) const {
    return std::max(absolute, relative * get_magnitude(values));
  }
};

}  // namespace planners
