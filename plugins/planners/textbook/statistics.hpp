// What a policy's chain says beyond its mean return.
#pragma once

#include <utility>

#include "../plan_call.hpp"
#include "../precise/policy_value.hpp"

namespace planners {

/// The chain with one more state, the end, from which the next episode starts.
inline Matrix build_restarting_chain(const Mdp& model, const Policy& policy) {
  Mdp mdp = model;
  mdp.discount = 1;
  mdp.discount_gap = 0;
  const Matrix episode = build_policy_matrix(mdp, policy);
  Matrix chain;
  for (Index s = 0; s < mdp.states; ++s) {
    for (Index i = episode.begin(s); i < episode.end(s); ++i) {
      chain.add(episode.get_column(i), episode.weights[i]);
    }
    if (episode.deficit[s] > 0) chain.add(static_cast<State>(mdp.states), episode.deficit[s]);
    chain.end_row(0);
  }
  for (State s = 0; s < mdp.states; ++s) {
    if (mdp.start[s] > 0) chain.add(s, mdp.start[s]);
  }
  chain.end_row(0);
  return chain;
}

inline SparseFactors<double> factorise_chain(const Mdp& mdp, const Matrix& chain,
                                             double min_deficit) {
  return {chain, require_elimination_order(chain, mdp.get_free_bytes(), *mdp.work), min_deficit,
          *mdp.work};
}

/// Moves a distribution to where the chain first enters a closed class.
inline void absorb_distribution(const Mdp& mdp, const Matrix& chain, const Components& classes,
                                Vector& distribution) {
  Mask closed(classes.size());
  for (Index k = 0; k < classes.size(); ++k) closed[k] = is_closed(chain, classes, k);
  const auto recurrent = [&](Index s) { return closed[classes.index_of[s]] != 0; };
  if (std::count(closed.begin(), closed.end(), 1) == 1) {
    for (Index s = 0; s < chain.size(); ++s) distribution[s] = recurrent(s) ? 1 : 0;
    return;
  }
  Matrix absorbing;
  for (Index s = 0; s < chain.size(); ++s) {
    for (Index i = chain.begin(s); i < chain.end(s) && !recurrent(s); ++i)
      absorbing.add(chain.get_column(i), chain.weights[i]);
    absorbing.end_row(recurrent(s) ? 1 : 0);
  }
  factorise_chain(mdp, absorbing, min_pivot).solve_transposed(distribution);
  for (Index s = 0; s < chain.size(); ++s) distribution[s] = recurrent(s) ? distribution[s] : 0;
}

/// Applies `step` to a distribution, keeping the mass of each class, until it converges. Returns
/// whether it did.
template <class Step>
bool iterate_distribution(const Components& classes, Vector& distribution, int limit,
                          const Step& step) {
  for (int round = 0; round < limit; ++round) {
    Vector next = distribution;
    step(next);
    double moved = 0;
    double total = 0;
    for (Index k = 0; k < classes.size(); ++k) {
      double mass = 0;
      double sum = 0;
      for (const State s : classes.members[k]) {
        mass += distribution[s];
        sum += next[s];
      }
      total += mass;
      if (sum == 0) continue;
      for (const State s : classes.members[k]) {
        next[s] *= mass / sum;
        moved += std::abs(next[s] - std::exchange(distribution[s], next[s]));
      }
    }
    if (moved <= 1e-13 * total) return true;
  }
  return false;
}

/// The long-run share of steps taken in each state, from the start, and starting again whenever an
/// episode ends. It exists for periodic chains, and for several recurrent classes.
inline Vector compute_stationary_distribution(const Mdp& mdp, const Policy& policy) {
  const Matrix chain = build_restarting_chain(mdp, policy);
  const Components classes(chain.columns);
  Vector distribution(mdp.start, mdp.start + mdp.states + 1);
  absorb_distribution(mdp, chain, classes, distribution);
  // Half steps of the chain itself suffice where it mixes fast, which is where factors fill in.
  const auto half_step = [&](Vector& next) {
    for (Index s = 0; s < chain.size(); ++s) {
      for (Index i = chain.begin(s); i < chain.end(s); ++i) {
        const double flow = distribution[s] * chain.weights[i] / 2;
        next[s] -= flow;
        next[chain.get_column(i)] += flow;
      }
    }
  };
  if (mdp.states <= 1000 || !iterate_distribution(classes, distribution, 1000, half_step)) {
    // Inverse iteration: each round runs the chain for about 1 / deficit steps.
    for (const double deficit : {1e-7, 1e-12}) {
      const SparseFactors<double> factors = factorise_chain(mdp, chain, deficit);
      if (iterate_distribution(classes, distribution, 50,
                               [&](Vector& next) { factors.solve_transposed(next); }))
        break;
    }
  }
  double live = 0;
  for (Index s = 0; s <= mdp.states; ++s)
    live += distribution[s] = mdp.terminal(s) ? 0 : distribution[s];
  for (double& share : distribution) share = live > 0 ? share / live : 0;
  return distribution;
}

/// For each pair, E[(R + γ V'(S') - V(s))²]. Outcomes pair each reward with its successor, so the
/// two need not be independent.
inline Vector compute_squared_td_errors(const Mdp& mdp, const double* values,
                                        const double* next_values) {
  Vector squares(mdp.pairs(), 0.0);
  for (Index s = 0; s < mdp.states; ++s) {
    if (!std::isfinite(values[s])) continue;
    for (Index pair = mdp.first_pair[s]; pair < mdp.first_pair[s + 1]; ++pair) {
      double noise = mdp.reward_square[pair];
      for (Index i = mdp.first_outcome[pair]; i < mdp.first_outcome[pair + 1]; ++i) {
        const bool ends = next_values == nullptr || mdp.next[i] == mdp.states;
        const double reward = mdp.outcome_reward[i];
        const double td_error =
            reward + (ends ? 0 : mdp.discount * next_values[mdp.next[i]]) - values[s];
        squares[pair] += mdp.probability[i] * td_error * td_error;
        noise -= mdp.probability[i] * reward * reward;
      }
      if (noise > 64 * epsilon * mdp.reward_square[pair]) squares[pair] += noise;
    }
  }
  return squares;
}

/// The variance of the return is the value of the squared TD errors, discounted by γ² (Sobel,
/// 1982). Unlike the second moment less V², this cancels nothing.
inline Vector compute_return_variance(const PlanCall& call) {
  const Mdp& mdp = call.mdp;
  const double* values = call.solution.values;
  Mdp squared = mdp;
  squared.discount *= mdp.discount;
  squared.discount_gap = 1 - squared.discount;
  Values variance(mdp.states);
  const Index horizon = call.request.criterion.horizon;
  Vector step(mdp.states);
  for (Index stage = horizon; stage-- > 0;) {
    const double* now = values + stage * mdp.states;
    const Vector squares =
        compute_squared_td_errors(mdp, now, stage + 1 < horizon ? now + mdp.states : nullptr);
    compute_policy_residual(squared.with_rewards(squares), variance, call.get_policy(stage), step);
    variance.add(squared, step);
  }
  if (horizon == 0) {
    const Vector squares = compute_squared_td_errors(mdp, values, values);
    evaluate_values(squared.with_rewards(squares), call.get_policy(), variance, 0);
  }
  for (Index s = 0; s < mdp.states; ++s) {
    step[s] = std::isfinite(values[s]) ? std::max(variance[s], 0.0) : undefined;
  }
  return step;
}

}  // namespace planners
