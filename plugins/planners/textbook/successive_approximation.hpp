// The loop behind value iteration, modified policy iteration and iterative policy evaluation. Each
// iteration applies an operator m times: that of the greedy policy, or of a given one.
//
// With discounting, the residual bounds the error. At γ = 1, once the sweeps slow down, they are
// measured against a reference solution.
#pragma once

#include <optional>

#include "certificate.hpp"

namespace planners {

struct SweepOptions {
  Index m = 1;
  bool in_place = false;
  bool extrapolate = false;
  Vector initial_values;  ///< None for 0, one for all states, or one for each.
};

class SuccessiveApproximation {
 public:
  static void plan(PlanCall& call, const IterativePlanner& planner, const SweepOptions& options,
                   const char* method) {
    const Observer observer = planner.make_observer(call, planner.max_iterations);
    if (call.request.criterion.horizon > 0) {
      if (!options.initial_values.empty())
        throw rlhost::Invalid("initial_values",
                              "a finite horizon starts from 0, after its last step");
      return induct_backwards(call, observer);
    }
    call.answer.is_iterate = true;
    call.answer.method = call.work.begin_method(method);
    call.run_and_report([&] {
      SuccessiveApproximation loop(call, planner.max_iterations, options);
      loop.take_initial_values();
      loop.run(observer);
      compute_advantages(call.mdp, call.answer);
    });
  }

 private:
  /// Half steps keep a periodic chain from oscillating, and change neither gain nor bias.
  static constexpr double average_damping = 0.5;

  SuccessiveApproximation(PlanCall& call, Index max_iterations, SweepOptions options)
      : call_(call),
        mdp_(call.mdp),
        answer_(call.answer),
        tolerance_(call.tolerance),
        max_iterations_(max_iterations),
        options_(std::move(options)),
        evaluating_(call.is_evaluation()),
        average_(call.is_average()),
        can_end_(mdp_.can_end()),
        step_(mdp_.states) {
    // Gains are read from the steps of a synchronous sweep.
    options_.in_place &= !average_;
    options_.extrapolate &= mdp_.discount < 1 && !can_end_;
    if (mdp_.discount < 1 || average_) return;
    if (!evaluating_) {
      start_total();
      return;
    }
    const Answer& reference = get_reference();
    for (Index s = 0; s < mdp_.states; ++s) {
      if (!reference.values.is_finite(s)) answer_.values.relative[s] = reference.values[s];
    }
  }

  /// A loop that costs nothing would keep an overestimate for ever. Only rewards of both signs can
  /// cause one, and then the sweeps start below the optimum, at the value of a proper policy.
  void start_total() {
    const LoopAnalysis& loops = loops_.emplace(mdp_);
    swept_ = loops.mdp;
    answer_.values = loops.start.values;
    answer_.choices = loops.start.choices;
    const Range rewards = mdp_.get_reward_range();
    if (loops.free_loops.members.size() > 0 && rewards.low < 0 && rewards.high > 0) {
      Chain chain(swept_, answer_.choices);
      solve_policy(swept_, chain, answer_);
    }
  }

  void take_initial_values() {
    const Vector& given = options_.initial_values;
    if (given.empty()) return;
    if (given.size() > 1 && std::ssize(given) != mdp_.states) {
      throw rlhost::Invalid("initial_values",
                            rlhost::text("there are ", given.size(), " for ", mdp_.states,
                                         " states; give one for each, or one for all"));
    }
    for (Index s = 0; s < mdp_.states; ++s) {
      if (answer_.values.is_finite(s) && !mdp_.terminal(s))
        answer_.values.relative[s] = given[s % given.size()];
    }
  }

  void run(const Observer& observer) {
    while (true) {
      Residual residual = improve_policy(swept_, answer_, step_);
      if (evaluating_)
        residual = compute_policy_residual(mdp_, answer_.values, get_policy(), step_);

      const bool is_last = !observe(observer);
      if (mdp_.discount < 1 ? try_to_certify_by_residual(residual, is_last)
                            : try_to_certify_by_reference(residual, is_last)) {
        return;
      }
      advance(!evaluating_);
      for (Index i = 1; i < options_.m; ++i) {
        compute_policy_residual(swept_, answer_.values, get_policy(), step_);

        advance(false);
      }
      ++answer_.iterations;
      mdp_.work->count_iteration();
    }
  }

  bool observe(const Observer& observer) const {
    if (!loops_ || loops_->free_loops.members.size() == 0) return observer(answer_);
    Answer shown = answer_;
    loops_->replace_stops(shown.choices);
    return observer(shown);
  }

  [[nodiscard]] Policy get_policy() const {
    return evaluating_ ? call_.get_policy() : Policy(answer_.choices);
  }

  void advance(bool greedy) {
    if (options_.in_place) return advance_in_place(greedy);
    if (average_) {
      const double common = can_end_ ? 0 : step_[0];
      for (double& step : step_) step = average_damping * (step - common);
    }
    answer_.values.add(mdp_, step_);
  }

  void advance_in_place(bool greedy) {
    mdp_.work->charge(greedy ? mdp_.get_sweep_work() : mdp_.get_policy_sweep_work());
    Residual unused;
    for (Index s = 0; s < mdp_.states; ++s) {
      if (mdp_.terminal(s) || !answer_.values.is_finite(s)) continue;
      answer_.values.relative[s] +=
          greedy ? improve_state(swept_, answer_, s, unused)
                 : compute_policy_advantage(swept_, answer_.values, s, get_policy()).value;
    }
  }

  bool try_to_certify_by_residual(Residual residual, bool is_last) {
    const double target = tolerance_ * mdp_.discount_gap - 4 * residual.noise;
    if (options_.extrapolate &&
        residual.range.get_radius() <= std::max(target / 2, 3 * residual.noise)) {
      // A constant added to V moves every residual alike (MacQueen, 1966).
      answer_.values.offset += residual.range.get_midpoint() / mdp_.discount_gap;
      residual = evaluating_ ? compute_policy_residual(mdp_, answer_.values, get_policy(), step_)
                             : improve_policy(mdp_, answer_, step_);
    }
    mdp_.work->set_error_bound(residual.get_magnitude() / mdp_.discount_gap);
    if (!is_last && residual.get_magnitude() > target && !residual.is_at_precision()) return false;
    answer_.accuracy = residual.get_accuracy(mdp_.discount_gap);
    if (!evaluating_) certify_by_residual(mdp_, answer_, residual, mdp_.discount_gap);
    return true;
  }

  bool try_to_certify_by_reference(const Residual& residual, bool is_last) {
    // What should settle: the values, or under the average criterion their steps.
    Range change;
    previous_step_.resize(mdp_.states);
    for (Index s = 0; s < mdp_.states; ++s) change.include(step_[s] - previous_step_[s]);
    if (average_) previous_step_ = step_;
    const bool is_stalled = change.get_magnitude() <= residual.noise;
    if (!is_last && !is_stalled && change.get_magnitude() > tolerance_) return false;
    const Answer& reference = get_reference();
    Range distance;
    for (Index s = 0; s < mdp_.states; ++s) {
      if (average_) {
        distance.include(step_[s] - reference.gains[s]);
      } else if (answer_.values.is_finite(s)) {
        distance.include(answer_.values[s] - reference.values[s]);
      }
    }
    const double bound = distance.get_magnitude() + reference.accuracy.bound;
    const bool at_precision =
        reference.accuracy.at_precision &&
        distance.get_magnitude() <= 4 * reference.accuracy.bound + residual.noise;
    // Steady steps may yet change, when another class of states overtakes; steady values cannot.
    const bool is_certifiable =
        reference.accuracy.at_precision || reference.accuracy.bound < 0.9 * tolerance_;
    const bool cannot_converge = (is_stalled && !average_) || !is_certifiable;
    mdp_.work->set_error_bound(bound);
    if (!is_last && !cannot_converge && !at_precision && bound > 0.99 * tolerance_) return false;
    answer_.accuracy = {bound, at_precision};
    answer_.choices = reference.choices;
    if (average_) {
      answer_.values = reference.values;
      answer_.gains = step_;
      answer_.gains.push_back(0);
    }
    return true;
  }

  const Answer& get_reference() {
    if (!reference_)
      reference_ = solve_reference(call_, loops_ ? &*loops_ : nullptr, max_iterations_);
    return *reference_;
  }

  PlanCall& call_;
  const Mdp& mdp_;
  Mdp swept_ = mdp_;  // With its stops, at γ = 1.
  Answer& answer_;
  double tolerance_;
  Index max_iterations_;
  SweepOptions options_;
  bool evaluating_, average_, can_end_;
  Vector step_, previous_step_;
  std::optional<LoopAnalysis> loops_;
  std::optional<Answer> reference_;
};

}  // namespace planners
