// Solves a stochastic shortest path problem, and encloses the answer. At γ = 1 a small Bellman
// residual does not bound the error, so the optimum is bounded from below by a policy's own value,
// and from above by precise/upper_bound.hpp.
#pragma once

#include <array>

#include "multiprecision.hpp"
#include "policy_value.hpp"
#include "upper_bound.hpp"

namespace planners {

/// Its model is as ProperPolicyIteration requires.
class ShortestPathSolver {
 public:
  ShortestPathSolver(const Mdp& mdp, Choices proper, PreciseValues guess, double tolerance)
      : mdp_(mdp), tolerance_(tolerance), best_{std::move(proper), std::move(guess), {}} {}

  /// Returns the best enclosure that any precision gives within its budget.
  Enclosure solve() && {
    const double budget = mdp_.get_budget(max_sweep_count);
    bool is_final = false;
    for (const Precision& precision : precisions) {
      mdp_.work->run_within(budget, [&] { is_final = enclose(precision); });
      if (is_final) break;
      mdp_.work->log_handover("the enclosure is too wide; trying a finer precision");
    }
    if (!is_final) mdp_.work->run_within(budget, [&] { enclose_in_multiprecision(); });
    // A failure to certify the preferred policy may cost no more than the solve did.
    if (best_.accuracy.bound < infinity)
      mdp_.work->run_within(static_cast<double>(mdp_.work->get_total()),
                            [&] { prefer_first_ties(); });
    return std::move(best_);
  }

 private:
  static constexpr double max_sweep_count = 100'000;
  static constexpr int max_merge_depth = 4;

  struct Precision {
    double policy_threshold;  ///< Relative to the largest value.
    CertificatePrecision certificate;
    LinearMethod method;
  };
  /// The first is coarse, as a finer threshold admits policies that take 1e20 steps to gain 1e-18.
  static constexpr std::array<Precision, 2> precisions{{
      {epsilon, {1e-21, 1e-16}, LinearMethod::automatic},
      {1e-21, {1e-28, 1e-22}, LinearMethod::elimination},
  }};

  /// Keeps the result if it is the best so far. Returns whether a finer precision is needless.
  bool enclose(const Precision& precision) {
    ProperPolicyIteration iteration(best_.choices, best_.values,
                                    std::max(method_, precision.method));
    iteration.run(mdp_, {0, precision.policy_threshold});
    Enclosure found{iteration.choices, iteration.values, {}};
    const Accuracy below =
        certify_policy_values(mdp_, found.choices, iteration.get_chain(mdp_), found.values, 0);
    if (!(best_.accuracy.bound < infinity)) best_ = found;
    method_ = iteration.get_method();

    // Merging states can also open a way around a loss, so a bound without it is tried next.
    for (const bool merges : {true, false}) {
      const double bound =
          std::max(below.bound, bound_shortfall(iteration, found.values, precision, merges));
      const double scale = get_magnitude(found.values);
      const double rounding = std::max(1e-13 * scale, std::min(100 * below.bound, 1e-8 * scale));
      found.accuracy = {bound, below.at_precision && bound <= rounding};
      if (bound < best_.accuracy.bound) best_ = found;
      mdp_.work->set_error_bound(best_.accuracy.bound);
      if (bound <= tolerance_ / 2 || found.accuracy.at_precision) return true;
    }
    return false;
  }

  void enclose_in_multiprecision() {
    if (mdp_.discount_gap == 0 && mdp_.reward_error == nullptr) {
      mdp_.work->log_handover("double-double precision does not suffice; trying 320 bits");
      std::optional<Enclosure> found = solve_in_multiprecision(mdp_, best_.choices);
      if (found && found->accuracy.bound < best_.accuracy.bound) best_ = *std::move(found);
    }
    best_.accuracy.at_precision = true;  // No finer precision is left.
  }

  /// How far the optimum may lie above `values`.
  double bound_shortfall(ProperPolicyIteration& iteration, const PreciseValues& values,
                         const Precision& precision, bool merges) const {
    const auto has_choice = [&](Index s) { return mdp_.get_pairs(s).size() > 1; };
    if (std::ranges::none_of(std::views::iota(Index{0}, mdp_.states), has_choice)) return 0;
    const std::optional<PreciseValues> upper =
        find_upper_bound(mdp_, iteration, precision.certificate, merges ? max_merge_depth : 0);
    return upper ? compute_max_difference(*upper, values) : infinity;
  }

  /// Moves each choice to the first action that ties with it, if the policy then earns as much and
  /// its episodes are not far longer.
  void prefer_first_ties() {
    constexpr double max_step_ratio = 100;
    mdp_.work->charge(2 * mdp_.get_sweep_work());
    const double scale = get_magnitude(best_.values);
    Choices choices = best_.choices;
    for (Index s = 0; s < mdp_.states; ++s) {
      for (std::int32_t rank = 0; rank < choices[s]; ++rank) {
        const PreciseAdvantage tie =
            compute_advantage(mdp_, best_.values, s, mdp_.first_pair[s] + rank);
        if (tie.value >=
            -2 * tie.get_noise(best_.values[s], epsilon * std::abs(best_.values[s].high)))
          choices[s] = rank;
      }
    }
    if (choices == best_.choices) return;
    const double max_steps = [&] {
      Chain chain(mdp_, best_.choices, method_);
      return max_step_ratio * estimate_max_steps(mdp_, chain);
    }();
    Chain chain =
        restore_proper_policy(mdp_, choices, best_.choices, method_, [](Index) { return false; });
    if (!(estimate_max_steps(mdp_, chain) <= max_steps)) return;
    PreciseValues values = best_.values;
    const double error = certify_policy_values(mdp_, choices, chain, values, 0).bound;
    const double bound =
        std::max(best_.accuracy.bound, compute_max_difference(best_.values, values) + error);
    const bool stays_converged = bound <= tolerance_ / 2 || best_.accuracy.bound > tolerance_ / 2;
    if (!stays_converged || bound > 4 * best_.accuracy.bound + 16 * epsilon * scale) return;
    best_.choices = std::move(choices);
    best_.accuracy.bound = bound;
  }

  static double compute_max_difference(const PreciseValues& a, const PreciseValues& b) {
    double difference = 0;
    for (std::size_t s = 0; s < a.size(); ++s) difference = std::max(difference, a[s] - b[s]);
    return difference;
  }

  const Mdp& mdp_;
  double tolerance_;
  Enclosure best_;
  LinearMethod method_ = LinearMethod::automatic;
};

inline Enclosure solve_shortest_path(const Mdp& mdp, Choices proper, PreciseValues guess,
                                     double tolerance) {
  return ShortestPathSolver(mdp, std::move(proper), std::move(guess), tolerance).solve();
}

}  // namespace planners
