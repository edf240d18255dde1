// Policy iteration (Howard, 1960; Sutton and Barto, section 4.3): solve V = T_π V, make π greedy on
// V, and repeat until π is stable. Iterate k is the k-th policy with its own values.
#pragma once

#include <string>

#include "certificate.hpp"

namespace planners {

/// Ends a policy iteration that rounding keeps from ending. Comparing with a policy saved at each
/// power of two finds any cycle (Brent, 1980).
class CycleDetector {
 public:
  explicit CycleDetector(const Mdp& mdp) : mdp_(mdp) {}

  /// Returns whether the policy has recurred, or there have been ten policies for each state.
  bool count_policy(const Choices& choices) {
    mdp_.work->count_iteration();
    if (choices == saved_ || ++count_ > 100 + 10 * static_cast<std::uint64_t>(mdp_.states))
      return true;
    if (std::has_single_bit(count_)) saved_ = choices;
    return false;
  }

 private:
  const Mdp& mdp_;
  Choices saved_;
  std::uint64_t count_ = 0;
};

/// Improves the gain where it can, and otherwise the bias. Returns whether a choice changed.
inline bool improve_gain_or_bias(const Mdp& mdp, Answer& answer) {
  mdp.work->charge(2 * mdp.get_sweep_work());
  const double margin = get_gain_margin(answer);
  const Residual swept =
      parallel_reduce(mdp.host, mdp.states, mdp.get_chunk_size(), [&](Index begin, Index end) {
        Residual found;
        for (Index s = begin; s < end; ++s) {
          if (mdp.terminal(s)) continue;
          const Index current = mdp.first_pair[s] + answer.choices[s];
          const Estimate own = compute_advantage(mdp, answer.values, s, current);
          const double noise = margin + own.error + 4 * epsilon * std::abs(answer.values[s]);
          std::pair best{0.0, own.value + noise};
          for (const Index pair : mdp.get_pairs(s)) {
            if (pair == current) continue;
            const Estimate advantage = compute_advantage(mdp, answer.values, s, pair);
            const std::pair score{compute_gain_drift(mdp, answer.gains, s, pair, margin),
                                  advantage.value - advantage.error};
            if (score <= best) continue;
            best = score;
            answer.choices[s] = mdp.get_rank(s, pair);
            ++found.change_count;
          }
        }
        return found;
      });
  return swept.change_count > 0;
}

struct PolicyIteration : IterativePlanner {
  static constexpr auto name = "policy_iteration";
  static constexpr auto help = "Evaluates a policy exactly and improves it, until it is stable";

  rlhost::PolicyChoice initial_policy{""};
  std::optional<std::string> initial_action;

  void declare(rlhost::Parameters& p) {
    IterativePlanner::declare(p);
    p.add("initial_policy", initial_policy, "Start from this policy's likeliest actions");
    p.add("initial_action", initial_action,
          "Start with this action wherever it is legal; by default, with the first legal one");
  }

  void prepare(const rlhost::Task& task) {
    if (!initial_action) return;
    for (action_ = 0; action_ < task.actions(); ++action_) {
      if (*initial_action == task.action_name(action_)) return;
    }
    throw rlhost::Invalid("initial_action",
                          rlhost::text("there is no action '", *initial_action, "'; the first is '",
                                       task.action_name(0), "'"));
  }

  void plan(const rlhost::PlanRequest& request, rlhost::Solution& solution) const {
    PlanCall call(request, solution, tolerance, false);
    const Observer observer = make_observer(call, max_iterations);
    if (request.criterion.horizon > 0) return induct_backwards(call, observer);
    choose_first_policy(request, call.answer.choices);
    call.answer.method = call.work.begin_method(call.is_average() ? "multichain policy iteration"
                                                                  : "policy iteration");
    call.run_and_report([&] {
      if (call.is_average()) {
        iterate_average(call, observer);
      } else if (call.mdp.discount < 1) {
        iterate_discounted(call.mdp, call.answer, observer);
      } else {
        iterate_total(call, observer);
      }
      compute_advantages(call.mdp, call.answer);
    });
  }

 private:
  void choose_first_policy(const rlhost::PlanRequest& request, Choices& choices) const {
    const rlhost::Model& model = request.model;
    if (initial_action && !request.policy.empty()) {
      throw rlhost::Invalid("initial_action", "give this or `initial_policy`, not both");
    }
    const auto preference = [&](Index pair) -> double {
      return request.policy.empty() ? model.action[pair] == action_ : request.policy[pair];
    };
    for (Index s = 0; s < model.states; ++s) {
      const Index first = model.first_pair[s];
      for (std::int32_t rank = 1; first + rank < model.first_pair[s + 1]; ++rank) {
        if (preference(first + rank) > preference(first + choices[s])) choices[s] = rank;
      }
    }
  }

  static void iterate_discounted(const Mdp& mdp, Answer& answer, const Observer& observer) {
    Vector residuals(mdp.states);
    for (CycleDetector cycles(mdp);;) {
      Chain chain(mdp, answer.choices);
      solve_policy(mdp, chain, answer);
      const bool is_last = !observer(answer) || cycles.count_policy(answer.choices);
      const Residual residual = improve_policy(mdp, answer, residuals);
      ++answer.iterations;
      if (is_last || residual.change_count == 0 || residual.is_at_precision())
        return certify_by_residual(mdp, answer, residual, mdp.discount_gap);
    }
  }

  /// The first policy may never end. It is shown as it is, and then repaired where it loops.
  void iterate_total(PlanCall& call, const Observer& observer) const {
    const Mdp& mdp = call.mdp;
    Answer& answer = call.answer;
    const LoopAnalysis loops(mdp);
    Vector residuals(mdp.states);
    evaluate_values(mdp, answer.choices, answer.values, tolerance);
    bool is_stable = false;
    CycleDetector cycles(mdp);
    for (Answer shown = answer; !is_stable && observer(shown);) {
      const Choices previous = answer.choices;
      improve_policy(loops.mdp, answer, residuals);
      Chain chain =
          loops.repair_policy(answer, answer.iterations == 0 ? loops.start.choices : previous);
      solve_policy(loops.mdp, chain, answer);
      is_stable = answer.choices == previous || cycles.count_policy(answer.choices);
      ++answer.iterations;
      shown = answer;
      loops.replace_stops(shown.choices);
    }
    const Answer reference = solve_reference(call, &loops, max_iterations);
    Range distance;
    for (Index s = 0; s < mdp.states; ++s) {
      if (reference.values.is_finite(s)) distance.include(reference.values[s] - answer.values[s]);
    }
    answer.choices = reference.choices;
    answer.accuracy = {distance.get_magnitude() + reference.accuracy.bound,
                       is_stable && reference.accuracy.at_precision};
  }

  /// Multichain policy iteration (Puterman, section 9.2).
  void iterate_average(PlanCall& call, const Observer& observer) const {
    const Mdp& mdp = call.mdp;
    mdp.require_memory(estimate_precise_bytes(mdp));
    // Its accuracy is that of the policy's own gain, so the call's answer takes it only at the end.
    Answer iterate = call.answer;
    bool is_stable = false;
    for (CycleDetector cycles(mdp); !is_stable;) {
      evaluate_gains(mdp, iterate.choices, iterate, tolerance / 4);
      if (!observer(iterate)) break;
      ++iterate.iterations;
      is_stable = cycles.count_policy(iterate.choices) || !improve_gain_or_bias(mdp, iterate);
    }
    const Answer reference = solve_reference(call, nullptr, max_iterations);
    Accuracy& accuracy = iterate.accuracy;
    for (Index s = 0; s < mdp.states; ++s)
      accuracy.bound = std::max(accuracy.bound,
                                reference.gains[s] - iterate.gains[s] + reference.accuracy.bound);
    accuracy.at_precision &= is_stable && reference.accuracy.at_precision;
    call.answer = std::move(iterate);
  }

  int action_ = -1;
};

}  // namespace planners
