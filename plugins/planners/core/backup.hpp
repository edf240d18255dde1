// The sparse kernels that all planners share. Each computes advantages,
//
//   A(s, a) = r(s, a) + γ Σ p(s'|s, a) [V(s') - V(s)] - (1 - γ) V(s),
//
// which is Q(s, a) - V(s) for a row that sums to exactly 1, whatever rounding did to the row. Each
// comes with a bound on its own rounding error (Higham, Accuracy and Stability, section 3.1).
#pragma once

#include "answer.hpp"
#include "rows.hpp"

namespace planners {

[[gnu::always_inline]] inline Estimate compute_advantage(const Mdp& mdp, const Values& values,
                                                         Index s, Index pair, double reward) {
  const Estimate drift = compute_drift(mdp, pair, values.relative.data(), values.relative[s]);
  const double decay = mdp.discount_gap * values[s];
  const auto term_count = static_cast<double>(mdp.get_successors(pair).size() + 2);
  return {reward - decay + mdp.discount * drift.value,
          epsilon * (term_count * drift.error + 3 * (std::abs(reward) + std::abs(decay)))};
}

[[gnu::always_inline]] inline Estimate compute_advantage(const Mdp& mdp, const Values& values,
                                                         Index s, Index pair) {
  return compute_advantage(mdp, values, s, pair, mdp.reward[pair]);
}

inline Estimate compute_stop_advantage(const Values& values, Index s, double reward) {
  const double value = reward - values[s];
  return {value, epsilon * std::abs(value)};
}

/// The advantage of following a policy for one step. `reward`, if given, replaces all
/// rewards.
inline Estimate compute_policy_advantage(const Mdp& mdp, const Values& values, Index s,
                                         const Policy& policy, const double* reward = nullptr) {
  Estimate sum;
  double size = 0;
  int term_count = 0;
  policy.for_each_pair(mdp, s, [&](Index pair, double probability) {
    const Estimate advantage =
        compute_advantage(mdp, values, s, pair, reward ? *reward : mdp.reward[pair]);
    sum.value += probability * advantage.value;
    sum.error += probability * advantage.error;
    size += probability * std::abs(advantage.value);
    ++term_count;
  });
  if (term_count == 0)
    return compute_stop_advantage(values, s, reward ? *reward : mdp.get_stop_reward(s));
  sum.error += epsilon * term_count * size;
  return sum;
}

/// What a sweep learns about the Bellman residual, over the states with finite values.
struct Residual {
  Range range;       ///< Contains the true residuals.
  double noise = 0;  ///< What rounding alone may leave of them, at the best values.
  Index change_count = 0;

  void include(const Estimate& residual, double relative_value) {
    range.merge({residual.value - residual.error, residual.value + residual.error});
    noise = std::max(noise, residual.error + epsilon * std::abs(relative_value));
  }
  void merge(const Residual& other) {
    range.merge(other.range);
    noise = std::max(noise, other.noise);
    change_count += other.change_count;
  }
  [[nodiscard]] double get_magnitude() const { return range.get_magnitude(); }
  [[nodiscard]] bool is_at_precision() const { return get_magnitude() <= 6 * noise; }

  /// The bound for an operator that contracts by 1 - `gap`.
  [[nodiscard]] Accuracy get_accuracy(double gap) const {
    return {get_magnitude() / gap, is_at_precision()};
  }
};

/// Writes the residual of each state under a policy.
inline Residual compute_policy_residual(const Mdp& mdp, const Values& values, const Policy& policy,
                                        Vector& residuals) {
  mdp.work->charge(policy.is_deterministic() ? mdp.get_policy_sweep_work() : mdp.get_sweep_work());
  return parallel_reduce(mdp.host, mdp.states, mdp.get_chunk_size(), [&](Index begin, Index end) {
    Residual found;
    for (Index s = begin; s < end; ++s) {
      residuals[s] = 0;
      if (!values.is_finite(s) || mdp.terminal(s)) continue;
      const Estimate residual = compute_policy_advantage(mdp, values, s, policy);
      residuals[s] = residual.value;
      found.include(residual, values.relative[s]);
    }
    return found;
  });
}

/// Computes the advantages from the values. In a state whose value is not finite they are Q itself.
inline void compute_advantages(const Mdp& mdp, Answer& answer) {
  mdp.host.parallel_for(mdp.states, mdp.get_chunk_size(), [&](Index begin, Index end) {
    for (Index s = begin; s < end; ++s) {
      for (Index pair = mdp.first_pair[s]; pair < mdp.first_pair[s + 1]; ++pair) {
        answer.advantages[pair] =
            answer.values.is_finite(s)
                ? compute_advantage(mdp, answer.values, s, pair).value
                : mdp.reward[pair] + mdp.expected(pair, answer.values.relative.data());
      }
    }
  });
}

/// Makes one state's choice greedy, and returns its advantage. The choice stands unless
/// another is better by more than rounding, so that policy iteration cannot cycle among ties.
[[gnu::always_inline]] inline double improve_state(const Mdp& mdp, Answer& answer, Index s,
                                                   Residual& found) {
  const Values& values = answer.values;
  const Index first = mdp.first_pair[s];
  const Index last = mdp.first_pair[s + 1];
  Estimate stop{-infinity, 0};
  if (mdp.stop_reward != nullptr && mdp.stop_reward[s] > -infinity) {
    stop = compute_stop_advantage(values, s, mdp.stop_reward[s]);
  }
  // No branch here depends on a value, so the loads of many rows overlap.
  double best = stop.value;
  double upper_bound = stop.value + stop.error;
  for (Index pair = first; pair < last; ++pair) {
    prefetch_element(mdp.first_outcome + pair);
    prefetch_element(mdp.reward + pair);
    prefetch_element(answer.advantages + pair);
    mdp.prefetch_outcomes(mdp.first_outcome[pair] + stream_distance,
                          std::ssize(mdp.get_successors(pair)));
    const Estimate advantage = compute_advantage(mdp, values, s, pair);
    answer.advantages[pair] = advantage.value;
    best = std::max(best, advantage.value);
    upper_bound = std::max(upper_bound, advantage.value + advantage.error);
  }
  found.include({best, upper_bound - best}, values.relative[s]);
  std::int32_t& choice = answer.choices[s];
  const double current = choice == stop_choice ? stop.value : answer.advantages[first + choice];
  if (current == best) return best;
  if (current >= best - 2 * (upper_bound - best + epsilon * std::abs(values.relative[s]))) {
    found.include(choice == stop_choice ? stop : compute_advantage(mdp, values, s, first + choice),
                  values.relative[s]);
    return current;
  }
  const Index pair =
      std::find(answer.advantages + first, answer.advantages + last, best) - answer.advantages;
  choice = pair == last ? stop_choice : static_cast<std::int32_t>(pair - first);
  ++found.change_count;
  return best;
}

inline Residual improve_policy(const Mdp& mdp, Answer& answer, Vector& residuals, Index begin,
                               Index end) {
  Residual found;
  for (Index s = begin; s < end; ++s) {
    const bool is_open = answer.values.is_finite(s) && !mdp.terminal(s);
    residuals[s] = is_open ? improve_state(mdp, answer, s, found) : 0;
  }
  return found;
}

/// One sweep of the optimality operator: the greedy policy, its residuals and all advantages.
inline Residual improve_policy(const Mdp& mdp, Answer& answer, Vector& residuals) {
  mdp.work->charge(mdp.get_sweep_work());
  return parallel_reduce(mdp.host, mdp.states, mdp.get_chunk_size(), [&](Index begin, Index end) {
    return improve_policy(mdp, answer, residuals, begin, end);
  });
}

/// After `improve_policy`, moves each choice to the first action that is within `margin` of it.
/// Returns a bound on what a new choice falls short of V in one step.
inline double prefer_first_ties(const Mdp& mdp, Answer& answer, double margin) {
  const Range losses =
      parallel_reduce(mdp.host, mdp.states, mdp.get_chunk_size(), [&](Index begin, Index end) {
        Range found;
        for (Index s = begin; s < end; ++s) {
          if (answer.choices[s] == stop_choice || !answer.values.is_finite(s)) continue;
          const Index chosen = mdp.first_pair[s] + answer.choices[s];
          prefetch_element(answer.advantages + chosen);
          for (Index pair = mdp.first_pair[s]; pair < chosen; ++pair) {
            if (!(answer.advantages[pair] >= answer.advantages[chosen] - margin)) continue;
            const Estimate tie = compute_advantage(mdp, answer.values, s, pair);
            found.include(tie.error - tie.value);
            answer.choices[s] = static_cast<std::int32_t>(pair - mdp.first_pair[s]);
            break;
          }
        }
        return found;
      });
  return std::max(0.0, losses.high);
}

}  // namespace planners
