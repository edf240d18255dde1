// Hands an answer to the host.
#pragma once

#include <rlhost/planner.hpp>

#include "core/gain_drift.hpp"
#include "trivial_range.hpp"

namespace planners {

/// More than underflow can cost, which bounds on relative errors leave out.
inline constexpr double underflow_error = 1e-290;

inline void write_stage(const Mdp& mdp, const Answer& answer, double* values,
                        std::int32_t* actions) {
  mdp.host.parallel_for(mdp.states, vector_chunk_size, [&](Index begin, Index end) {
    for (Index s = begin; s < end; ++s) {
      values[s] = answer.values[s];
      const std::int32_t choice = answer.choices[s];
      actions[s] = choice == stop_choice ? -1 : mdp.action[mdp.first_pair[s] + choice];
    }
  });
}

/// Writes Q in the place of the advantages. With `greedy`, the choices are then made from it.
inline void write_action_values(const Mdp& mdp, Answer& answer, rlhost::Solution& solution,
                                bool greedy) {
  const bool average = !answer.gains.empty();
  const double margin = average ? get_gain_margin(answer)
                                : 2 * answer.accuracy.bound + underflow_error +
                                      8 * epsilon * answer.values.get_magnitude();
  mdp.host.parallel_for(mdp.states, mdp.get_chunk_size(), [&](Index begin, Index end) {
    double* q = solution.action_values;
    std::uint8_t* tied = solution.tied;
    for (Index s = begin; s < end; ++s) {
      const Index first = mdp.first_pair[s];
      const Index last = mdp.first_pair[s + 1];
      const double shift =
          answer.values.is_finite(s) ? answer.values[s] - (average ? answer.gains[s] : 0) : 0;
      // Under the average criterion, Q decides only among the actions with the best gain.
      const auto get_drift = [&](Index pair) {
        return compute_gain_drift(mdp, answer.gains, s, pair, margin);
      };
      double best_drift = -infinity;
      for (Index pair = first; average && pair < last; ++pair)
        best_drift = std::max(best_drift, get_drift(pair));
      const auto is_eligible = [&](Index pair) {
        return !average || get_drift(pair) >= best_drift - margin;
      };
      double best = -infinity;
      for (Index pair = first; pair < last; ++pair) {
        prefetch_element(q + pair);
        q[pair] += shift;
        if (is_eligible(pair)) best = std::max(best, q[pair]);
      }
      const double min_tied =
          best - (std::isfinite(best) ? margin + 8 * epsilon * std::abs(best) : 0);
      for (Index pair = first; pair < last; ++pair) tied[pair] = q[pair] >= min_tied;
      for (Index pair = first; average && pair < last; ++pair) tied[pair] &= is_eligible(pair);
      if (greedy && first < last) {
        answer.choices[s] =
            static_cast<std::int32_t>(std::max_element(tied + first, tied + last) - (tied + first));
      }
      if (answer.choices[s] != stop_choice) tied[first + answer.choices[s]] = 1;
    }
  });
}

inline void write_summary(const Mdp& mdp, const rlhost_criterion& criterion, const Answer& answer,
                          double tolerance, rlhost::Solution& solution) {
  double scale = answer.values.get_magnitude();
  if (!answer.gains.empty()) {
    std::copy(answer.gains.begin(), answer.gains.end() - 1, solution.gains);
    scale = compute_sup_norm(answer.gains);
  }
  // The values are rounded once more as they are written, and so was the bound.
  solution.error_bound = answer.accuracy.bound * (1 + 16 * epsilon) + epsilon * scale;
  if (scale > 0) solution.error_bound += underflow_error;
  clamp_to_trivial_range(mdp, criterion, tolerance, answer.is_iterate, solution);
  // A model can be so ill-conditioned that the limit of precision is no answer.
  const bool is_useful = solution.error_bound <= 1e-6 * std::max(scale, 1.0);
  solution.converged =
      solution.error_bound <= tolerance || (answer.accuracy.at_precision && is_useful);
  solution.iterations = answer.iterations;
  solution.work = mdp.work->get_total();
  rlhost::name_method(solution, answer.method);
}

}  // namespace planners
