#include "policy_chain.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace planner_tests::structured {
namespace {

void merge_duplicates(std::vector<Transition>& transitions) {
  std::ranges::sort(transitions, {}, &Transition::state);
  std::size_t count = 0;
  for (const Transition& transition : transitions) {
    if (count > 0 && transitions[count - 1].state == transition.state) {
      transitions[count - 1].probability += transition.probability;
    } else {
      transitions[count++] = transition;
    }
  }
  transitions.resize(count);
}

}  // namespace

NormalisedModel::NormalisedModel(const CompiledModel& source)
    : model(source), probabilities(source.probability, source.probability + source.outcomes()) {
  for (std::int64_t pair = 0; pair < model.pairs(); ++pair) {
    const auto begin = model.first_outcome[pair], end = model.first_outcome[pair + 1];
    WideFloat sum;
    for (auto i = begin; i < end; ++i) sum += probabilities[i];
    const WideFloat scale = 1 / sum;
    for (auto i = begin; i < end; ++i) probabilities[i] = probabilities[i] * scale;
  }
}

WideFloat NormalisedModel::compute_expectation(std::int64_t pair, const WideVector& values) const {
  WideFloat sum;
  for (auto i = model.first_outcome[pair]; i < model.first_outcome[pair + 1]; ++i) {
    if (model.next[i] < model.states) sum += probabilities[i] * values[model.next[i]];
  }
  return sum;
}

PolicyChain::Process PolicyChain::build_process(const NormalisedModel& normalised,
                                                const PolicyTable& policy, double discount) {
  const CompiledModel& model = normalised.model;
  Process process{std::vector<ChainRow>(model.states), WideVector(model.states),
                  WideVector(model.states)};
  for (int state = 0; state < model.states; ++state) {
    ChainRow& row = process.rows[state];
    const auto begin = model.first_pair[state], end = model.first_pair[state + 1];
    WideFloat weight_sum;
    for (auto pair = begin; pair < end; ++pair) weight_sum += policy[pair];
    row.exit_probability = weight_sum.is_zero() ? 1 : 1 - WideFloat(discount);
    for (auto pair = begin; pair < end; ++pair) {
      if (policy[pair] == 0) continue;
      const WideFloat weight = policy[pair] == 1 ? 1 : policy[pair] / weight_sum;
      process.rewards[state] += weight * model.reward[pair];
      process.reward_magnitudes[state] += weight * std::abs(model.reward[pair]);
      const WideFloat discounted_weight = weight * discount;
      for (auto i = model.first_outcome[pair]; i < model.first_outcome[pair + 1]; ++i) {
        const WideFloat probability = discounted_weight * normalised.probabilities[i];
        if (model.next[i] == model.states) {
          row.exit_probability += probability;
        } else if (model.next[i] != state) {
          row.transitions.push_back({model.next[i], probability});
        }
      }
    }
    merge_duplicates(row.transitions);
  }
  return process;
}

PolicyChain::PolicyChain(const NormalisedModel& normalised, const PolicyTable& policy,
                         double discount)
    : PolicyChain(build_process(normalised, policy, discount), {}) {}

PolicyChain::PolicyChain(Process process, const std::vector<int>& preferred_roots)
    : rewards_(std::move(process.rewards)),
      reward_magnitudes_(std::move(process.reward_magnitudes)),
      elimination_(std::move(process.rows), preferred_roots) {}

PolicyChain PolicyChain::make_with_frequent_roots(const NormalisedModel& normalised,
                                                  const PolicyTable& policy,
                                                  std::vector<int>& roots) {
  PolicyChain chain(build_process(normalised, policy, 1), roots);
  roots = chain.elimination_.find_frequent_states();
  if (roots == chain.elimination_.get_roots()) return chain;
  return {build_process(normalised, policy, 1), roots};
}

WideVector PolicyChain::sum_until_root(const WideVector& rewards) const {
  WideVector reduced = elimination_.reduce_rewards(rewards);
  for (const int root : elimination_.get_roots()) reduced[root] = 0;
  return elimination_.substitute_back(std::move(reduced));
}

WideVector PolicyChain::average_over_time(const WideVector& rewards) const {
  const WideVector cycle_rewards = elimination_.reduce_rewards(rewards);
  const WideVector cycle_lengths = elimination_.reduce_rewards(WideVector(rewards.size(), 1));
  WideVector gains(rewards.size());
  for (const int root : elimination_.get_roots()) {
    gains[root] = cycle_rewards[root] / cycle_lengths[root];
  }
  return elimination_.substitute_back(std::move(gains));
}

std::vector<double> PolicyChain::find_non_finite_values() const {
  std::vector<double> values(rewards_.size());
  if (elimination_.get_roots().empty()) return values;
  const WideVector cycle_rewards = elimination_.reduce_rewards(rewards_);
  const WideVector cycle_magnitudes = elimination_.reduce_rewards(reward_magnitudes_);
  // A class whose rewards cancel has both signs, and inf - inf is NaN.
  for (const double sign : {1.0, -1.0}) {
    WideVector indicator(values.size());
    for (const int root : elimination_.get_roots()) {
      const WideFloat error = StateElimination::relative_error * cycle_magnitudes[root];
      if (sign * cycle_rewards[root] > -error) indicator[root] = 1;
    }
    const WideVector reach_probabilities = elimination_.substitute_back(std::move(indicator));
    for (std::size_t state = 0; state < values.size(); ++state) {
      if (!reach_probabilities[state].is_zero()) values[state] += sign * infinity;
    }
  }
  return values;
}

ChainValues PolicyChain::compute_returns() const {
  ChainValues result{sum_until_root(rewards_), sum_until_root(reward_magnitudes_),
                     find_non_finite_values()};
  for (std::size_t state = 0; state < rewards_.size(); ++state) {
    if (result.non_finite_values[state] != 0) result.values[state] = result.magnitudes[state] = 0;
  }
  return result;
}

ChainValues PolicyChain::compute_gains() const {
  return {average_over_time(rewards_), average_over_time(reward_magnitudes_),
          std::vector<double>(rewards_.size())};
}

ChainValues PolicyChain::compute_biases(const ChainValues& gains) const {
  WideVector rewards = rewards_, magnitudes = reward_magnitudes_;
  for (std::size_t state = 0; state < rewards.size(); ++state) {
    rewards[state] += -gains.values[state];
    magnitudes[state] += gains.magnitudes[state];
  }
  return {sum_until_root(rewards), sum_until_root(magnitudes), gains.non_finite_values};
}

}  // namespace planner_tests::structured
