// Policy iteration among proper policies, which end or are discounted with probability 1 (Bertsekas
// and Tsitsiklis, 1991). Every criterion but a finite horizon reduces to it.
#pragma once

#include "improvement.hpp"
#include "refinement.hpp"

namespace planners {

/// The memory that this method needs: a chain, the reversed graph, and some values and margins.
inline double estimate_precise_bytes(const Mdp& mdp) {
  return mdp.estimate_chain_bytes() +
         static_cast<double>(8 * mdp.outcomes() + 16 * mdp.pairs() + 100 * mdp.states);
}

/// Wherever `choices` would loop for ever, reverts to those of a proper policy. Returns the chain.
/// States for which `is_exempt` holds may loop.
template <class IsExempt>
Chain restore_proper_policy(const Mdp& mdp, Choices& choices, const Choices& proper,
                            LinearMethod method, const IsExempt& is_exempt) {
  // Reverting a loop alone keeps the most choices, but may only move the loop by one state.
  constexpr int max_minimal_rounds = 2;
  for (int round = 0;; ++round) {
    Chain chain(mdp, choices, method);
    Mask is_trapped(chain.classes.size());
    bool changed = false;
    for (Index k = 0; k < chain.classes.size(); ++k) {
      const auto members = chain.classes.members[k];
      const auto stays_trapped = [&](State s) {
        return chain.matrix.deficit[s] == 0 && !is_exempt(s) &&
               std::ranges::all_of(chain.matrix.columns[s], [&](State next) {
                 return chain.classes.index_of[next] == k ||
                        is_trapped[chain.classes.index_of[next]];
               });
      };
      if (round < max_minimal_rounds && !chain.is_closed(k)) continue;
      is_trapped[k] = std::ranges::all_of(members, stays_trapped);
      if (!is_trapped[k]) continue;
      for (const State s : members) changed |= std::exchange(choices[s], proper[s]) != proper[s];
    }
    if (!changed) return chain;
  }
}

/// The model has no stops, and every loop that a policy can stay in has a negative gain.
class ProperPolicyIteration {
 public:
  /// `proper` must be a proper policy, and `guess` is a first guess at its values.
  ProperPolicyIteration(Choices proper, PreciseValues guess, LinearMethod method)
      : choices(std::move(proper)), values(std::move(guess)), method_(method) {}

  /// The policy is proper at all times, even if `run` is interrupted.
  Choices choices;
  PreciseValues values;

  /// Iterates until no advantage exceeds its noise, or for `max_iterations`. Between calls, only
  /// the model's rewards may change, unless `discard_chain` is called.
  void run(const Mdp& mdp, Threshold threshold, Index max_iterations = INT64_MAX) {
    // Where many actions tie, gains as small as rounding errors can be found almost for ever.
    constexpr int max_failed_evaluations = 5, max_rounding_iterations = 3;
    // An iterative solver evaluates only as closely as the next improvement needs.
    constexpr double forcing_factor = 0.01;
    const bool starts_exactly = chain_ || mdp.states <= Chain::max_dense_size;
    double forcing = starts_exactly ? 0 : forcing_factor * mdp.get_reward_range().get_magnitude();
    for (Index failed_count = 0, rounding_count = 0; failed_count < max_failed_evaluations;) {
      const Threshold fine{
          std::max(forcing, improver_.get_margin_threshold(mdp, threshold.absolute)),
          improver_.get_margin_threshold(mdp, threshold.relative)};
      if (!refine_values(mdp, choices, get_chain(mdp), values, fine)) ++failed_count;
      const bool is_iterative = get_chain(mdp).is_iterative();
      const Improvement found = improver_.compute_margins(mdp, values, choices, fine.get(values),
                                                          std::max(forcing, threshold.get(values)));
      const bool is_worthwhile = found.max_excess > 0 && max_iterations-- > 0 &&
                                 (!found.is_rounding || rounding_count++ < max_rounding_iterations);
      if (is_worthwhile && improve(mdp)) {
        forcing = std::min(0.9 * forcing, forcing_factor * found.max_excess);
      } else if (forcing <= threshold.get(values)) {
        return;
      } else {
        forcing *= forcing_factor * forcing_factor;
      }
      if (!is_iterative) forcing = 0;
    }
  }

  /// The chain of the current policy.
  Chain& get_chain(const Mdp& mdp) {
    if (!chain_) chain_.emplace(mdp, choices, method_);
    return *chain_;
  }

  /// Frees the chain. Later chains start with `min_method`, or with one that has taken over.
  void discard_chain(LinearMethod min_method = LinearMethod::automatic) {
    method_ = std::max(get_method(), min_method);
    chain_.reset();
  }

  [[nodiscard]] LinearMethod get_method() const { return chain_ ? chain_->get_method() : method_; }

 private:
  /// Returns whether the policy changed.
  bool improve(const Mdp& mdp) {
    mdp.work->count_iteration();
    discard_chain();
    Choices improved = choices;
    improver_.improve(mdp, improved);
    // Only rounding or an inexact evaluation can close a loop.
    chain_ = restore_proper_policy(mdp, improved, choices, method_, [](Index) { return false; });
    return std::exchange(choices, improved) != improved;
  }

  LinearMethod method_;
  std::optional<Chain> chain_;
  PolicyImprover improver_;
};

}  // namespace planners
