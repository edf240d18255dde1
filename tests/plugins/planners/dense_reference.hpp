// Answers found without the planners: dense elimination in wider arithmetic, and trying every
// policy.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include <rlhost/math.hpp>

#include "made_models.hpp"

namespace planner_tests {

#ifdef __SIZEOF_FLOAT128__
__extension__ using Quad = __float128;
#else
using Quad = long double;
#endif

/// The one-step look-ahead of a pair, with its row rescaled to sum to 1.
template <class Real>
Real look_ahead(const rlhost::Model& model, std::int64_t pair, Real discount,
                const std::vector<Real>& values) {
  Real sum = 0;
  Real mass = 0;
  for (auto i = model.first_outcome[pair]; i < model.first_outcome[pair + 1]; ++i) {
    mass += model.probability[i];
    if (model.next[i] < model.states) sum += model.probability[i] * values[model.next[i]];
  }
  return model.reward[pair] + discount * sum / mass;
}

/// A policy's transition matrix, with its rewards as the last column.
template <class Real>
std::vector<std::vector<Real>> dense_chain(const rlhost::Model& model, const Vector& policy) {
  std::vector rows(model.states, std::vector<Real>(model.states + 1));
  for (std::int64_t s = 0; s < model.states; ++s) {
    Real shares = 0;
    for (auto pair = model.first_pair[s]; pair < model.first_pair[s + 1]; ++pair)
      shares += policy[pair];
    for (auto pair = model.first_pair[s]; pair < model.first_pair[s + 1]; ++pair) {
      const Real share = policy[pair] / shares;
      rows[s].back() += share * model.reward[pair];
      Real mass = 0;
      for (auto i = model.first_outcome[pair]; i < model.first_outcome[pair + 1]; ++i)
        mass += model.probability[i];
      for (auto i = model.first_outcome[pair]; i < model.first_outcome[pair + 1]; ++i) {
        if (model.next[i] < model.states)
          rows[s][model.next[i]] += share * model.probability[i] / mass;
      }
    }
  }
  return rows;
}

/// Solves V = r + γPV.
template <class Real>
std::vector<Real> dense_values(std::vector<std::vector<Real>> rows, Real discount) {
  const std::size_t n = rows.size();
  for (std::size_t i = 0; i < n; ++i) {
    for (std::size_t j = 0; j < n; ++j) rows[i][j] = (i == j ? 1 : 0) - discount * rows[i][j];
  }
  for (std::size_t k = 0; k < n; ++k) {
    for (std::size_t i = k + 1; i < n; ++i) {
      const Real factor = rows[i][k] / rows[k][k];
      for (std::size_t j = k; factor != 0 && j <= n; ++j) rows[i][j] -= factor * rows[k][j];
    }
  }
  std::vector<Real> values(n);
  for (std::size_t i = n; i-- > 0;) {
    Real sum = rows[i][n];
    for (std::size_t j = i + 1; j < n; ++j) sum -= rows[i][j] * values[j];
    values[i] = sum / rows[i][i];
  }
  return values;
}

/// At γ = 1 the references are limits as γ → 1, taken this close.
inline constexpr double vanishing = 0x1p-64;

/// Makes a total infinite or undefined wherever the chain can reach a recurrent state that pays.
inline void mark_endless(const rlhost::Model& model, const Vector& policy, const Vector& gains,
                         Vector& totals) {
  const auto n = model.states;
  std::vector reaches(n + 1, std::vector<bool>(n + 1));
  std::vector<bool> pays(n);
  for (std::int64_t s = 0; s < n; ++s) {
    for (auto pair = model.first_pair[s]; pair < model.first_pair[s + 1]; ++pair) {
      if (policy[pair] == 0) continue;
      if (model.reward[pair] != 0) pays[s] = true;
      for (auto i = model.first_outcome[pair]; i < model.first_outcome[pair + 1]; ++i)
        reaches[s][model.next[i]] = true;
    }
  }
  for (std::int64_t i = 0; i < n * n * (n + 1); ++i) {
    const auto via = i / (n * (n + 1));
    const auto from = i / (n + 1) % n;
    if (reaches[from][via] && reaches[via][i % (n + 1)]) reaches[from][i % (n + 1)] = true;
  }
  for (std::int64_t t = 0; t < n; ++t) {
    bool recurrent = true;
    for (std::int64_t u = 0; u <= n; ++u)
      recurrent = recurrent && (!reaches[t][u] || reaches[u][t]);
    const double endless = (std::abs(gains[t]) < 1e-12 ? 0 : gains[t]) * rlhost::infinity;
    for (std::int64_t s = 0; s < n && recurrent && pays[t]; ++s)
      totals[s] += reaches[s][t] ? endless : 0;
  }
}

/// A stationary policy's values, or its gains.
inline Vector worth_of(const rlhost::Model& model, const rlhost_criterion& criterion,
                       const Vector& policy) {
  const Quad discount = criterion.discount - Quad(criterion.discount == 1 ? vanishing : 0);
  Vector values;
  Vector gains;
  for (const Quad value : dense_values(dense_chain<Quad>(model, policy), discount)) {
    values.push_back(static_cast<double>(value));
    gains.push_back(values.back() * vanishing);
  }
  if (criterion.average != 0) return gains;
  if (criterion.discount == 1) mark_endless(model, policy, gains, values);
  return values;
}

/// A probability for each pair, from an action for each state.
inline Vector table_of(const rlhost::Model& model, const std::int32_t* actions) {
  Vector policy(model.pairs());
  for (std::int64_t s = 0; s < model.states; ++s) {
    if (!model.terminal(s)) policy[model.first_pair[s] + actions[s]] = 1;
  }
  return policy;
}

/// The best of all deterministic policies in each state. Undefined ranks just above -inf.
inline Vector best_of_all_policies(const rlhost::Model& model, const rlhost_criterion& criterion) {
  Vector best(model.states, -rlhost::infinity);
  const auto rank = [](double value) { return std::isnan(value) ? -1e300 : value; };
  std::vector<std::int32_t> actions(model.states);
  for (std::int64_t carry = 0; carry < model.states;) {
    const Vector worth = worth_of(model, criterion, table_of(model, actions.data()));
    for (std::int64_t s = 0; s < model.states; ++s) {
      if (rank(worth[s]) > rank(best[s])) best[s] = worth[s];
    }
    for (carry = 0; carry < model.states; actions[carry++] = 0) {
      if (++actions[carry] < model.first_pair[carry + 1] - model.first_pair[carry]) break;
    }
  }
  return best;
}

/// [stage][state] values over a horizon: the best, or those of policy(stage).
template <class PolicyAt>
Vector over_horizon(const rlhost::Model& model, const rlhost_criterion& criterion,
                    PolicyAt policy_at) {
  Vector all(criterion.horizon * model.states);
  std::vector<Quad> later(model.states);
  for (auto stage = criterion.horizon; stage-- > 0;) {
    const Vector policy = policy_at(stage);
    std::vector<Quad> now(model.states);
    for (std::int64_t s = 0; s < model.states; ++s) {
      for (auto pair = model.first_pair[s]; pair < model.first_pair[s + 1]; ++pair) {
        const Quad q = look_ahead<Quad>(model, pair, criterion.discount, later);
        if (!policy.empty()) {
          now[s] += policy[pair] * q;
        } else if (pair == model.first_pair[s] || q > now[s]) {
          now[s] = q;
        }
      }
      all[stage * model.states + s] = static_cast<double>(now[s]);
    }
    later = now;
  }
  return all;
}

/// Howard's method, for models with too many policies to try. At γ = 1 the first policy must end.
inline std::vector<long double> dense_policy_iteration(const rlhost::Model& model,
                                                       long double discount,
                                                       std::vector<std::int32_t> actions) {
  while (true) {
    auto values =
        dense_values(dense_chain<long double>(model, table_of(model, actions.data())), discount);
    bool changed = false;
    for (std::int64_t s = 0; s < model.states; ++s) {
      long double best = values[s] + 1e-17L * (1 + std::abs(values[s]));
      for (auto pair = model.first_pair[s]; pair < model.first_pair[s + 1]; ++pair) {
        const long double q = look_ahead(model, pair, discount, values);
        if (q <= best || model.action[pair] == actions[s]) continue;
        best = q;
        actions[s] = model.action[pair];
        changed = true;
      }
    }
    if (!changed) return values;
  }
}

}  // namespace planner_tests
