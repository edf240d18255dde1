// The gain and bias of a fixed policy, with a bound on the error of the gain.
#pragma once

#include "../core/backup.hpp"
#include "exact_elimination.hpp"
#include "refinement.hpp"

namespace planners {

/// A relative threshold at which episodes of 1e12 steps still leave ten digits.
inline constexpr double fine_threshold = 1e-22;

/// The gain of a closed class lies in the range of r + Ph - h, for any h (Odoni, 1969). Improves
/// `bias` in that class until the range is as narrow as rounding allows. Its mean is arbitrary.
inline Residual enclose_class_gain(const Mdp& mdp, const Policy& policy, Chain& chain, Index k,
                                   PreciseValues& bias, Vector& step) {
  constexpr int max_stalled_rounds = 3;
  const auto members = chain.classes.members[k];
  Residual best{{-infinity, infinity}};
  double gain = undefined;
  for (int stalled_count = 0;;) {
    mdp.work->charge(2 * std::ssize(members) * (mdp.get_mean_row_length() + 3));
    Residual found;
    for (const State s : members) {
      const PreciseAdvantage residual = compute_policy_advantage(mdp, bias, s, policy);
      step[s] = residual.value;
      found.include({residual.value, residual.get_noise(bias[s], 0)}, 0);
    }
    const double radius = found.range.get_radius();
    if (!(radius < best.range.get_radius() / 2)) ++stalled_count;
    if (radius < best.range.get_radius()) best = found;
    if (radius <= 2 * found.noise || stalled_count > max_stalled_rounds) return best;

    if (std::isnan(gain)) gain = found.range.get_midpoint();
    for (const State s : members) step[s] -= gain;
    const double deficit =
        chain.solve_class(k, step, std::max(found.noise / 2, radius * max_reduction));
    if (!std::ranges::all_of(members, [&](State s) { return std::isfinite(step[s]); })) return best;
    // The solution's common part is the error of `gain` over the deficit. Until that error is
    // small, rounding hides the rest of the solution.
    const double common = step[members[0]];
    gain += deficit * common;
    if (epsilon * std::abs(common) > radius) continue;
    for (const State s : members) bias[s] += step[s] - common;
  }
}

/// Evaluates one policy under the average criterion.
class GainEvaluation {
 public:
  /// `bias` is a first guess.
  GainEvaluation(const Mdp& mdp, const Policy& policy, PreciseValues bias, LinearMethod method)
      : mdp_(mdp),
        policy_(policy),
        chain_(mdp, policy, method),
        bias_(std::move(bias)),
        gains_(mdp.states + 1),
        rewards_(mdp.pairs()) {}

  /// Writes each state's gain, its bias with a long-run mean of 0, and the accuracy of the gains.
  void run(Answer& answer, double tolerance) {
    const Range final_gains = evaluate_closed_classes();
    evaluate_transient_gains(final_gains);
    Vector gains(mdp_.states + 1, 0.0);
    for (Index s = 0; s < mdp_.states; ++s) gains[s] = gains_[s].high;
    tighten_by_elimination(gains, tolerance);
    for (Index s = 0; s < mdp_.states; ++s)
      set_rewards(s, [&](Index pair) { return mdp_.reward[pair] - gains[s]; });
    refine_values(mdp_.with_rewards(rewards_), policy_, chain_, bias_, {0, epsilon});
    answer.values = round_values(mdp_, bias_);
    answer.gains = std::move(gains);
    answer.accuracy = accuracy_;
  }

 private:
  template <class GetReward>
  void set_rewards(Index s, const GetReward& get_reward) {
    policy_.for_each_pair(mdp_, s, [&](Index pair, double) { rewards_[pair] = get_reward(pair); });
  }

  /// Returns the range of the gains in which the chain can settle; ending is a gain of 0.
  Range evaluate_closed_classes() {
    Range final_gains;
    PreciseValues second_bias(mdp_.states + 1);
    Vector step(mdp_.states);
    DoubleDouble last_shift;
    for (Index k = 0; k < chain_.classes.size(); ++k) {
      const auto members = chain_.classes.members[k];
      if (!chain_.is_closed(k)) {
        if (std::ranges::any_of(members, [&](State s) { return chain_.matrix.deficit[s] > 0; }))
          final_gains.include(0);
        continue;
      }
      const Residual gain = enclose_class_gain(mdp_, policy_, chain_, k, bias_, step);
      accuracy_.bound = std::max(accuracy_.bound, gain.range.get_radius());
      accuracy_.at_precision &= gain.range.get_radius() <= 6 * gain.noise;
      final_gains.include(gain.range.get_midpoint());
      // The mean of the bias is the gain of a chain that pays it.
      last_shift = bias_[members[0]];
      for (const State s : members) set_rewards(s, [&](Index) { return bias_[s] - last_shift; });
      last_shift +=
          enclose_class_gain(mdp_.with_rewards(rewards_), policy_, chain_, k, second_bias, step)
              .range.get_midpoint();
      for (const State s : members) {
        gains_[s].high = gain.range.get_midpoint();
        bias_[s] -= last_shift;
      }
    }
    // With one closed class, this keeps the first guess of the other biases consistent.
    for (Index s = 0; s < mdp_.states; ++s) {
      if (is_transient(mdp_, chain_, bias_, s)) bias_[s] -= last_shift;
    }
    return final_gains;
  }

  void evaluate_transient_gains(const Range& final_gains) {
    for (Index s = 0; s < mdp_.states; ++s) {
      if (is_transient(mdp_, chain_, gains_, s)) gains_[s].high = final_gains.get_midpoint();
    }
    double bound = final_gains.get_radius();
    if (bound > accuracy_.bound) {
      std::ranges::fill(rewards_, 0.0);
      const Mdp unrewarded = mdp_.with_rewards(rewards_);
      accuracy_.at_precision &=
          refine_values(unrewarded, policy_, chain_, gains_, {0, fine_threshold});
      bound = bound_policy_error(unrewarded, policy_, chain_, gains_, 0);
    }
    accuracy_.bound += bound;
  }

  void tighten_by_elimination(Vector& gains, double tolerance) {
    const double band_work =
        get_fallback_band_work(accuracy_.bound, tolerance, compute_sup_norm(gains));
    if (band_work == 0) return;
    mdp_.work->log_handover(
        "the residual does not bound the policy's gain; trying exact elimination");
    BoundedValues exact = evaluate_by_elimination(mdp_, policy_, chain_.matrix,
                                                  Mask(mdp_.states, 1), true, band_work);
    if (!(exact.bound < accuracy_.bound)) return;
    gains = std::move(exact.values);
    accuracy_ = {exact.bound, true};
  }

  const Mdp& mdp_;
  Policy policy_;
  Chain chain_;
  PreciseValues bias_, gains_;
  Vector rewards_;  // Of the derived problems, for the policy's pairs only.
  Accuracy accuracy_{0, true};
};

inline void evaluate_gains(const Mdp& mdp, const Policy& policy, Answer& answer, double tolerance,
                           LinearMethod method = LinearMethod::automatic) {
  GainEvaluation(mdp, policy, PreciseValues(mdp.states + 1), method).run(answer, tolerance);
}

}  // namespace planners
