#include "reference.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>
#include <ranges>
#include <stdexcept>

#include "backward_induction.hpp"
#include "model_graph.hpp"
#include "policy_chain.hpp"

namespace planner_tests::structured {
namespace {

using Actions = std::vector<std::int32_t>;

/// An action that ends the episode with reward 0. It stands for a zero-reward loop.
constexpr std::int32_t stop_action = -1;
constexpr int max_iterations = 200;
/// Smaller advantages, relative to the largest magnitude, may be rounding errors.
constexpr double relative_threshold = 0x1p-100;

ReferenceValues round_values(const ChainValues& chain) {
  ReferenceValues result;
  for (std::size_t state = 0; state < chain.values.size(); ++state) {
    const long double value = chain.values[state].to_long_double();
    const WideFloat error = StateElimination::relative_error * chain.magnitudes[state];
    result.values.push_back(chain.non_finite_values[state] != 0 ? chain.non_finite_values[state]
                                                                : value);
    result.allowances.push_back(error.to_long_double() + 0x1p-63L * std::abs(value));
  }
  return result;
}

WideFloat get_max_magnitude(const ChainValues& chain) {
  return *std::ranges::max_element(chain.magnitudes, std::less<>());
}

class PolicyIteration {
 public:
  PolicyIteration(const CompiledModel& model, std::span<const std::int32_t> initial_actions)
      : model_(model),
        normalised_(model),
        actions_(initial_actions.begin(), initial_actions.end()),
        is_unbounded_(model.states + 1) {}

  ReferenceValues maximise_discounted_reward(double discount) {
    const double threshold = std::max(relative_threshold, 0x1p-70 * (1 - discount));
    for (int iteration = 1;; ++iteration) {
      const ChainValues returns = compute_returns(discount);
      const bool is_stable = !improve_returns(returns, discount, threshold);
      if (is_stable || iteration == max_iterations) return make_result(returns, is_stable);
    }
  }

  ReferenceValues maximise_total_reward() {
    const ModelGraph graph(model_);
    const std::vector<bool> can_stop = graph.find_zero_reward_states();
    for (int iteration = 1;; ++iteration) {
      ChainValues returns = compute_returns(1);
      const bool is_stable = !repair_policy(graph, returns, can_stop) &&
                             !mark_unbounded_states(graph, returns) &&
                             !improve_returns(returns, 1, relative_threshold);
      if (!is_stable && iteration < max_iterations) continue;
      for (int state = 0; state < model_.states; ++state) {
        if (is_unbounded_[state]) returns.non_finite_values[state] = infinity;
      }
      return make_result(returns, is_stable);
    }
  }

  /// Multichain policy iteration: the gain first, and then the bias among actions that keep it.
  ReferenceValues maximise_gain() {
    std::vector<int> roots;
    ChainValues best_gains;
    for (int iteration = 1; iteration <= max_iterations; ++iteration) {
      const PolicyChain chain = PolicyChain::make_with_frequent_roots(
          normalised_, tabulate_actions(model_, actions_), roots);
      const ChainValues gains = chain.compute_gains();
      keep_larger_values(best_gains, gains);
      const WideFloat gain_threshold = relative_threshold * get_max_magnitude(gains);
      if (improve_actions(gains.values, 1, gain_threshold, [](int, auto) { return WideFloat(); })) {
        continue;
      }
      const ChainValues biases = chain.compute_biases(gains);
      const WideFloat bias_threshold = relative_threshold * get_max_magnitude(biases);
      const auto get_reward = [&](int state, std::int64_t pair) -> std::optional<WideFloat> {
        const WideFloat next_gain = normalised_.compute_expectation(pair, gains.values);
        if (next_gain < gains.values[state] - gain_threshold) return std::nullopt;
        return model_.reward[pair] - gains.values[state];
      };
      if (!improve_actions(biases.values, 1, bias_threshold + gain_threshold, get_reward)) {
        // The ignored advantages bound the gain that is still available.
        return make_result(best_gains, !(bias_threshold > 0x1p-53 * get_max_reward_magnitude()));
      }
    }
    return make_result(best_gains, false);
  }

 private:
  static ReferenceValues make_result(const ChainValues& chain, bool is_resolved) {
    ReferenceValues result = round_values(chain);
    result.is_resolved = is_resolved;
    return result;
  }

  /// An action that loses less than the threshold per step can lower the gain of the next policy.
  static void keep_larger_values(ChainValues& best, const ChainValues& candidate) {
    if (best.values.empty()) best = candidate;
    for (std::size_t state = 0; state < best.values.size(); ++state) {
      if (!(candidate.values[state] > best.values[state])) continue;
      best.values[state] = candidate.values[state];
      best.magnitudes[state] = candidate.magnitudes[state];
    }
  }

  [[nodiscard]] double get_max_reward_magnitude() const {
    const auto [low, high] = std::ranges::minmax(std::span(model_.reward, model_.pairs()));
    return std::max(-low, high);
  }

  [[nodiscard]] ChainValues compute_returns(double discount) const {
    return PolicyChain(normalised_, tabulate_actions(model_, actions_), discount).compute_returns();
  }

  /// Gauss-Seidel improvement in both directions of the unshuffled order, so that one iteration
  /// propagates along a whole chain. `get_reward` returns nullopt to exclude a pair. Returns
  /// whether any action changed.
  template <class GetReward>
  bool improve_actions(WideVector values, const WideFloat& discount, const WideFloat& threshold,
                       GetReward get_reward) {
    bool has_changed = false;
    const auto improve_state = [&](int state) {
      if (is_unbounded_[state]) return;
      for (auto pair = model_.first_pair[state]; pair < model_.first_pair[state + 1]; ++pair) {
        const std::optional<WideFloat> reward = get_reward(state, pair);
        if (!reward) continue;
        const WideFloat q = *reward + discount * normalised_.compute_expectation(pair, values);
        if (!(q > values[state] + threshold)) continue;
        has_changed |= actions_[state] != model_.action[pair];
        actions_[state] = model_.action[pair];
        values[state] = q;
      }
    };
    std::ranges::for_each(model_.get_state_order(), improve_state);
    if (!has_changed) return false;
    std::ranges::for_each(model_.get_state_order() | std::views::reverse, improve_state);
    return true;
  }

  bool improve_returns(const ChainValues& returns, double discount, double threshold) {
    return improve_actions(returns.values, discount, threshold * get_max_magnitude(returns),
                           [&](int, std::int64_t pair) { return WideFloat(model_.reward[pair]); });
  }

  /// Makes the changes that no advantage reveals: stops where a zero-reward loop beats a negative
  /// value, and leaves the states worth -inf or NaN by a shortest path. Returns whether it made
  /// any.
  bool repair_policy(const ModelGraph& graph, const ChainValues& returns,
                     const std::vector<bool>& can_stop) {
    const Actions previous_actions = actions_;
    std::vector<bool> is_valid(model_.states + 1, true);
    for (int state = 0; state < model_.states; ++state) {
      const bool is_defined = returns.non_finite_values[state] >= 0;
      if (can_stop[state] && (!is_defined || returns.values[state] < 0)) {
        actions_[state] = stop_action;
      }
      is_valid[state] = is_defined || can_stop[state];
    }
    graph.extend_backwards(is_valid, actions_);
    if (std::ranges::contains(is_valid, false)) {
      throw std::domain_error("the reference needs a path from every state to a defined value");
    }
    return actions_ != previous_actions;
  }

  /// No value is -inf or NaN here, so a state that can reach +inf is worth +inf. Such states leave
  /// the iteration. Returns whether there were new ones.
  bool mark_unbounded_states(const ModelGraph& graph, const ChainValues& returns) {
    if (!std::ranges::contains(returns.non_finite_values, infinity)) return false;
    for (int state = 0; state < model_.states; ++state) {
      if (returns.non_finite_values[state] == infinity) is_unbounded_[state] = true;
    }
    graph.extend_backwards(is_unbounded_, actions_);
    for (int state = 0; state < model_.states; ++state) {
      if (is_unbounded_[state]) actions_[state] = stop_action;
    }
    return true;
  }

  const CompiledModel& model_;
  NormalisedModel normalised_;
  Actions actions_;
  std::vector<bool> is_unbounded_;
};

}  // namespace

PolicyTable tabulate_actions(const CompiledModel& model, std::span<const std::int32_t> actions) {
  const std::int64_t stage_count = std::ssize(actions) / model.states;
  PolicyTable policy(stage_count * model.pairs());
  for (std::int64_t stage = 0; stage < stage_count; ++stage) {
    for (std::int64_t state = 0; state < model.states; ++state) {
      const std::int32_t action = actions[stage * model.states + state];
      if (model.terminal(state) || action == stop_action) continue;
      policy[stage * model.pairs() + model.first_pair[state] + action] = 1;
    }
  }
  return policy;
}

ReferenceValues evaluate_policy(const CompiledModel& model, const rlhost_criterion& criterion,
                                const PolicyTable& policy) {
  if (criterion.horizon > 0) return run_backward_induction(model, criterion, policy);
  const PolicyChain chain(NormalisedModel(model), policy, criterion.discount);
  return round_values(criterion.average != 0 ? chain.compute_gains() : chain.compute_returns());
}

ReferenceValues compute_optimum(const CompiledModel& model, const rlhost_criterion& criterion,
                                std::span<const std::int32_t> initial_actions) {
  if (criterion.horizon > 0) return run_backward_induction(model, criterion, {});
  PolicyIteration iteration(model, initial_actions);
  if (criterion.average != 0) return iteration.maximise_gain();
  return criterion.discount < 1 ? iteration.maximise_discounted_reward(criterion.discount)
                                : iteration.maximise_total_reward();
}

}  // namespace planner_tests::structured
