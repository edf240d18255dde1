// Selects among the methods for a contraction, from the quickest to the most general. Each has
// an iteration limit, and hands over to the next:
//
//   1. modified policy iteration   for chains that mix fast
//   2. an outward sweep            a guess, for a long way to a goal
//   3. multigrid policy iteration  for chains that mix slowly
//   4. precise policy iteration    for small and narrow models, and for whatever is left
#pragma once

#include "../precise/shortest_path.hpp"
#include "contraction.hpp"
#include "inexact_policy_iteration.hpp"
#include "outward_sweep.hpp"

namespace planners {

/// Whether the model is like a chain, by the mean width of a breadth-first search from one state.
/// On a wider one, multigrid is usually quicker than elimination sweeps.
inline bool is_narrow(const Mdp& mdp) {
  constexpr std::size_t max_visited = 2048, max_width = 8;
  std::vector<State> queue{static_cast<State>(mdp.states / 2)};
  Mask is_visited(mdp.states + 1, 0);
  is_visited[queue[0]] = is_visited[mdp.states] = 1;
  std::size_t depth = 0;
  for (std::size_t i = 0, level_end = 0; i < queue.size() && queue.size() < max_visited; ++i) {
    if (i == level_end) {
      ++depth;
      level_end = queue.size();
    }
    for (const State next : mdp.get_state_successors(queue[i])) {
      if (!std::exchange(is_visited[next], 1)) queue.push_back(next);
    }
  }
  return depth > max_width && queue.size() <= max_width * depth;
}

/// Runs methods 1 to 3 on an answer whose values are 0.
class ContractionSolver {
 public:
  ContractionSolver(const Mdp& mdp, const Contraction& contraction, Answer& answer,
                    double tolerance)
      : mdp_(mdp),
        contraction_(contraction),
        answer_(answer),
        iteration_(mdp, contraction.gap, answer, tolerance) {}

  /// Returns whether the answer is certified.
  bool solve() {
    const bool has_alternative = mdp_.fits_in_memory(estimate_precise_bytes(mdp_));
    Status status = run_series();
    if (status == Status::converged) return true;
    if (status == Status::stalled) return false;
    if (status == Status::slow_evaluation) series_.reset();
    mdp_.work->log_handover(series_ ? "improvements spread slowly" : "the series converges slowly");

    const bool has_guess = sweep_outwards(mdp_, answer_, iteration_.get_final_target() / 2);
    if ((has_guess || !series_) && iteration_.restart()) return true;
    if (has_alternative && is_narrow(mdp_)) {
      mdp_.work->log_handover("the model is narrow");
      return false;
    }

    const Index iteration_limit = has_alternative ? max_iterations : INT64_MAX;
    if (series_) {
      status = run(*series_, series_method, iteration_limit);
      if (status != Status::slow_evaluation) return status == Status::converged;
      mdp_.work->log_handover("the series converges slowly");
      series_.reset();
      if (iteration_.restart()) return true;
    }
    if (mdp_.can_store_chain()) {
      MultigridEvaluator multigrid(mdp_);
      return run(multigrid, "multigrid policy iteration", iteration_limit) == Status::converged;
    }
    mdp_.work->log_handover("multigrid exceeds the memory limit; keeping to the series");
    series_.emplace(NeumannSeries(mdp_, contraction_.deficits, NeumannSeries::Limit::term_count));
    return run(*series_, series_method, INT64_MAX) == Status::converged;
  }

 private:
  using Status = InexactPolicyIteration::Status;
  static constexpr auto series_method = "modified policy iteration";
  static constexpr Index max_iterations = 30;

  template <class Evaluator>
  Status run(Evaluator& evaluator, const char* method, Index iteration_limit) {
    answer_.method = mdp_.work->begin_method(method);
    return iteration_.run(evaluator, iteration_limit);
  }

  /// Stops early if the second iteration does not halve the residual, as values then spread from a
  /// goal by a few states at a time.
  Status run_series() {
    SeriesEvaluator& series =
        series_.emplace(NeumannSeries(mdp_, contraction_.deficits, NeumannSeries::Limit::rate));
    Status status = run(series, series_method, 1);
    const double first_residual = iteration_.get_residual();
    if (status == Status::iteration_limit) status = iteration_.run(series, 1);
    if (status != Status::iteration_limit || iteration_.get_residual() > first_residual / 2)
      return status;
    return iteration_.run(series, max_iterations);
  }

  const Mdp& mdp_;
  const Contraction& contraction_;
  Answer& answer_;
  InexactPolicyIteration iteration_;
  std::optional<SeriesEvaluator> series_;
};

/// Runs methods 1 to 3 within their budget, and returns whether no other method is needed.
inline bool run_quick_methods(const Mdp& mdp, const Contraction& contraction, Answer& answer,
                              double tolerance) {
  // With no memory for another method, the series alone may need about 1 / gap sweeps.
  const bool has_alternative = mdp.fits_in_memory(estimate_precise_bytes(mdp));
  bool is_certified = false;
  mdp.work->run_within(mdp.get_budget(has_alternative ? 20'000 : 1'000'000), [&] {
    is_certified = ContractionSolver(mdp, contraction, answer, tolerance).solve();
  });
  if (is_certified && answer.accuracy.bound <= tolerance) return true;
  if (!has_alternative) return true;
  // Episodes may be far shorter than 1 / gap, and an enclosure then much tighter.
  if (is_certified && !mdp.can_end()) return true;
  if (!are_all_finite(answer.values.relative)) answer.values = Values(mdp.states);
  return false;
}

inline void solve_contraction(const Mdp& mdp, const Contraction& contraction, Answer& answer,
                              double tolerance) {
  if (mdp.states > Chain::max_dense_size) {
    if (run_quick_methods(mdp, contraction, answer, tolerance)) return;
    mdp.work->log_handover("the values are not certified; trying precise policy iteration");
  }
  const char* method = mdp.work->begin_method("policy iteration");
  ProperPolicyIteration iteration(answer.choices, widen_values(answer.values),
                                  LinearMethod::automatic);
  if (!(answer.accuracy.bound < infinity)) {
    // Where the exact answer costs next to nothing, it is given.
    const double max_error = mdp.states <= Chain::max_dense_size ? 0 : tolerance / 8;
    const Threshold threshold{max_error * contraction.gap, epsilon * contraction.gap};
    mdp.work->run_within(mdp.get_budget(100'000), [&] { iteration.run(mdp, threshold); });
    iteration.discard_chain();
    answer.method = method;
    answer.values = round_values(mdp, iteration.values);
    answer.choices = iteration.choices;
    Vector residuals(mdp.states);
    certify_by_residual(mdp, answer, improve_policy(mdp, answer, residuals), contraction.gap);
    if (answer.accuracy.bound <= tolerance / 2) return;
    mdp.work->log_handover("the residual bound is too wide; trying an enclosure");
  }
  Enclosure best = solve_shortest_path(mdp, std::move(iteration.choices),
                                       std::move(iteration.values), tolerance);
  if (!(best.accuracy.bound < answer.accuracy.bound)) return;
  answer.method = method;
  answer.values = round_values(mdp, best.values);
  answer.choices = std::move(best.choices);
  answer.accuracy = best.accuracy;
  compute_advantages(mdp, answer);
}

}  // namespace planners
