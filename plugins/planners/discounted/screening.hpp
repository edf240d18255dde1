// Sweeps that skip work. They only steer a method: a full sweep certifies its result.
#pragma once

#include "../core/backup.hpp"

namespace planners {

/// A quicker `improve_policy` for the states from `begin` to `end`, after the values have moved by
/// `residuals`. No advantage can have risen by more than γ max(step) - step(s), so a pair that
/// stays below `floor` even then is passed over, and keeps that bound (Hastings and Mello, 1973).
inline Residual improve_candidates(const Mdp& mdp, Answer& answer, Vector& residuals, Index begin,
                                   Index end, double max_step, double floor) {
  // First the candidates are listed, so that their rows can be fetched ahead.
  const Index first = mdp.first_pair[begin];
  std::vector<Index> list(mdp.first_pair[end] - first + 2 * prefetch_distance + 1, first);
  std::vector<Index> list_ends(end - begin);
  double* bounds = answer.advantages;
  Index count = 0;
  for (Index s = begin; s < end; ++s) {
    const double rise = mdp.discount * max_step - residuals[s];
    const Index last = mdp.first_pair[s + 1];

    if (!mdp.terminal(s)) bounds[mdp.first_pair[s] + answer.choices[s]] = infinity;
    for (Index pair = mdp.first_pair[s]; pair < last; ++pair) {
      prefetch_element(bounds + pair);
      list[count] = pair;
      count += (bounds[pair] += rise) > floor ? 1 : 0;
    }
    list_ends[s - begin] = count;
  }
  const double* values = answer.values.relative.data();
  Residual found;
  double error = -1;
  for (Index s = begin, i = 0; s < end; ++s) {
    if (mdp.terminal(s)) continue;
    const Index current = mdp.first_pair[s] + answer.choices[s];
    // One row's rounding stands for that of its neighbours.
    if (error < 0) error = compute_advantage(mdp, answer.values, s, current).error;
    const double origin = values[s];
    const double discount = mdp.discount;
    const double decay = (1 - discount) * answer.values[s];
    double best = -infinity;
    Index choice = current;

    for (; i < list_ends[s - begin]; ++i) {
      prefetch_element(mdp.first_outcome, list[i + 2 * prefetch_distance]);
      prefetch_element(mdp.reward, list[i + prefetch_distance]);
      mdp.prefetch_row(list[i + prefetch_distance]);
      const Index pair = list[i];
      const double value =
          mdp.reward[pair] - decay + discount * compute_drift(mdp, pair, values, origin).value;
      choice += (pair - choice) * (value > best ? 1 : 0);
      best = std::max(best, bounds[pair] = value);
    }
    const bool better = best > bounds[current] + 4 * (error + epsilon * std::abs(origin));
    answer.choices[s] += static_cast<std::int32_t>(better ? choice - current : 0);
    found.change_count += better ? 1 : 0;
    found.include({residuals[s] = better ? best : bounds[current], error}, origin);
  }
  return found;
}

/// `improve_policy` at V = 0, where the advantages are the rewards.
inline Residual improve_from_zero(const Mdp& mdp, Answer& answer, Vector& residuals) {
  return parallel_reduce(mdp.host, mdp.states, mdp.get_chunk_size(), [&](Index begin, Index end) {
    Residual found;
    for (Index s = begin; s < end; ++s) {
      if (mdp.terminal(s)) continue;
      double best = -infinity;
      Index choice = 0;
      for (Index pair = mdp.first_pair[s]; pair < mdp.first_pair[s + 1]; ++pair) {
        prefetch_element(mdp.reward + pair);
        prefetch_element(answer.advantages + pair);
        choice += (pair - choice) * (mdp.reward[pair] > best ? 1 : 0);
        best = std::max(best, answer.advantages[pair] = mdp.reward[pair]);
      }
      answer.choices[s] = static_cast<std::int32_t>(choice - mdp.first_pair[s]);
      found.include({residuals[s] = best, 0}, 0);
      ++found.change_count;
    }
    return found;
  });
}

}  // namespace planners
