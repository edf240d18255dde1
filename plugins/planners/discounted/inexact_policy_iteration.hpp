// Inexact policy iteration: each policy is evaluated only as closely as the next improvement needs
// (Gargiani and others, 2022). An evaluator solves for the correction to the values.
#pragma once

#include <optional>

#include "../linear/series.hpp"
#include "../precise/refinement.hpp"
#include "afterstates.hpp"
#include "screening.hpp"

namespace planners {

/// Turns the residual of the last `improve_policy` into the answer's accuracy, and settles ties.
inline void certify_by_residual(const Mdp& mdp, Answer& answer, Residual residual, double gap) {
  const bool at_precision = residual.is_at_precision();
  residual.range.include(-prefer_first_ties(mdp, answer, 2 * residual.noise));
  answer.accuracy = {residual.get_accuracy(gap).bound, at_precision};
}

/// For chains that mix fast.
struct SeriesEvaluator {
  static constexpr double max_forcing = 0.03, reduction = NeumannSeries::max_reduction;

  NeumannSeries series;

  bool solve(const Choices& choices, Index /*change_count*/, Vector& step, double target) {
    return series.solve(choices, step, target);
  }
  [[nodiscard]] bool may_end() const { return series.may_end(); }
  void refresh_rows(Index begin, Index end) { series.refresh_rows(begin, end); }
};

/// For chains that mix slowly.
class MultigridEvaluator {
 public:
  static constexpr double max_forcing = 0.1, reduction = max_reduction;

  explicit MultigridEvaluator(const Mdp& mdp) : mdp_(mdp) {}

  bool solve(const Choices& choices, Index change_count, Vector& step, double target) {
    if (change_count > 0) chain_.reset();
    if (!chain_) chain_.emplace(mdp_, choices, method_);
    chain_->solve(step, target);
    method_ = chain_->get_method();
    return true;
  }
  [[nodiscard]] static bool may_end() { return true; }
  void refresh_rows(Index /*begin*/, Index /*end*/) {}

 private:
  const Mdp& mdp_;
  std::optional<Chain> chain_;
  LinearMethod method_ = LinearMethod::multigrid;
};

/// Owns the residuals of an answer's values. The answer is certified only on `converged`.
class InexactPolicyIteration {
 public:
  enum class Status {
    converged,
    iteration_limit,
    slow_evaluation,  ///< The evaluator gave up. Only `restart` may follow.
    stalled,          ///< Rounding or overflow keeps the residual from shrinking.
  };

  /// The answer's values must be 0.
  InexactPolicyIteration(const Mdp& mdp, double gap, Answer& answer, double tolerance)
      : mdp_(mdp),
        answer_(answer),
        gap_(gap),
        final_target_(0.9 * tolerance * gap),
        step_(mdp.states) {
    residual_ = improve_from_zero(mdp, answer, step_);
    if (mdp.get_mean_row_length() >= long_row_length &&
        !afterstates_.emplace(mdp).has_shared_rows())
      afterstates_.reset();
  }

  [[nodiscard]] double get_residual() const { return residual_.get_magnitude(); }
  [[nodiscard]] double get_final_target() const { return final_target_; }

  template <class Evaluator>
  Status run(Evaluator& evaluator, Index max_iterations) {
    constexpr int max_stalled_iterations = 20;
    for (Index iteration = 0; iteration < max_iterations; ++iteration) {
      if (stalled_count_ == max_stalled_iterations || !std::isfinite(residual_.get_magnitude()))
        return Status::stalled;
      mdp_.work->count_iteration();
      mdp_.work->set_error_bound(residual_.get_magnitude() / gap_);
      const double target = choose_target(Evaluator::max_forcing, Evaluator::reduction);
      const bool solved = evaluator.solve(answer_.choices, residual_.change_count, step_, target);
      double max_step = answer_.values.add(mdp_, step_).high;
      if (!solved) return Status::slow_evaluation;
      if (evaluator.may_end()) max_step = std::max(max_step, 0.0);

      const Sweep kind = choose_sweep(target);
      sweep(kind, max_step, target,
            [&](Index begin, Index end) { evaluator.refresh_rows(begin, end); });
      is_evaluated_ = true;
      if (kind == Sweep::full && try_to_certify()) return Status::converged;
    }
    return Status::iteration_limit;
  }

  /// Takes up whatever values and choices the answer holds. Returns whether they have converged.
  bool restart() {
    sweep(Sweep::full, 0, 0, [](Index, Index) {});
    residual_.change_count = std::max<Index>(residual_.change_count, 1);
    is_evaluated_ = false;
    return try_to_certify();
  }

 private:
  /// The first two only steer the method; a full sweep certifies it.
  enum class Sweep { afterstates, screened, full };

  /// The residual to leave in this policy's values: less when fewer choices are changing.
  double choose_target(double max_forcing, double reduction) {
    const double changed_share =
        static_cast<double>(residual_.change_count) / static_cast<double>(mdp_.states);
    const double forced =
        is_evaluated_ ? std::min(10 * changed_share, max_forcing) * residual_.range.get_radius()
                      : max_forcing * residual_.get_magnitude();
    const double target = std::min(max_target_, forced);
    // It keeps tightening, so that the method turns into exact policy iteration, which ends.
    if (target > 0) max_target_ = 0.9 * std::min(max_target_, residual_.get_magnitude());
    return std::max(
        {target, residual_.get_magnitude() * reduction, final_target_ / 3, residual_.noise / 2});
  }

  [[nodiscard]] Sweep choose_sweep(double target) const {
    // False matches among afterstates could mislead the method for ever.
    constexpr Index max_afterstate_sweeps = 9;
    if (target <= std::max(final_target_, residual_.noise)) return Sweep::full;
    if (afterstates_)
      return sweep_count_ < max_afterstate_sweeps ? Sweep::afterstates : Sweep::full;
    // Among short rows, screening pays only once the policy has nearly settled.
    const bool has_many_changes = residual_.change_count > mdp_.states / 3;
    return has_many_changes && mdp_.get_mean_row_length() < long_row_length ? Sweep::full
                                                                            : Sweep::screened;
  }

  /// Calls refresh_rows(begin, end) for each chunk with new choices, while its rows are in the
  /// cache.
  template <class RefreshRows>
  void sweep(Sweep kind, double max_step, double target, const RefreshRows& refresh_rows) {
    const bool is_rounding =
        residual_.change_count == 0 || residual_.get_magnitude() <= 1000 * residual_.noise;
    if (is_rounding && !(residual_.get_magnitude() < min_residual_)) ++stalled_count_;
    // The first residual is of the rewards, and those of afterstates may be false.
    if (sweep_count_++ > 0 && !afterstates_)
      min_residual_ = std::min(min_residual_, residual_.get_magnitude());
    if (afterstates_ && kind == Sweep::afterstates) {
      residual_ = afterstates_->improve_policy(answer_, step_);
      return;
    }
    afterstates_.reset();
    mdp_.work->charge(mdp_.get_sweep_work());
    residual_ =
        parallel_reduce(mdp_.host, mdp_.states, mdp_.get_chunk_size(), [&](Index begin, Index end) {
          const Residual found =
              kind == Sweep::full
                  ? improve_policy(mdp_, answer_, step_, begin, end)
                  : improve_candidates(mdp_, answer_, step_, begin, end, max_step, -target);
          if (found.change_count > 0) refresh_rows(begin, end);
          return found;
        });
  }

  bool try_to_certify() {
    if (residual_.get_magnitude() + 4 * residual_.noise > final_target_ &&
        !residual_.is_at_precision())
      return false;
    certify_by_residual(mdp_, answer_, residual_, gap_);
    return true;
  }

  const Mdp& mdp_;
  Answer& answer_;
  double gap_, final_target_;
  Vector step_;  // Each state's residual, which an evaluator replaces by its correction.
  Residual residual_;
  bool is_evaluated_ = false;  // Whether the values came from an evaluation of the previous policy.
  double max_target_ = infinity, min_residual_ = infinity;
  Index sweep_count_ = 0, stalled_count_ = 0;
  std::optional<Afterstates> afterstates_;
};

}  // namespace planners
