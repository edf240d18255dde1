// A model with its discount, and the host services and work meter of the current solve.
#pragma once

#include <ranges>

#include <rlhost/model.hpp>

#include "parallel.hpp"
#include "work_meter.hpp"

namespace planners {

/// A view, so a related problem is a copy with other rewards or another discount.
struct Mdp : rlhost::Model {
  Mdp(const rlhost::Model& model, double gamma, WorkMeter& meter)
      : Model(model), discount(gamma), discount_gap(1 - gamma), host(meter.host), work(&meter) {}

  double discount;
  /// 1 - γ. It is stored separately, because the average criterion sets it while `discount` is 1.
  double discount_gap;
  rlhost::Host host;
  WorkMeter* work;
  /// [state] the reward for stopping there, or -inf. If null, only terminal states stop.
  const double* stop_reward = nullptr;
  /// [pair] a bound on the error of each reward, or null if the rewards are exact.
  const double* reward_error = nullptr;

  [[nodiscard]] double get_stop_reward(Index s) const {
    if (terminal(s)) return 0;
    return stop_reward == nullptr ? -infinity : stop_reward[s];
  }

  [[nodiscard]] std::span<const State> get_successors(Index pair) const {
    return {next + first_outcome[pair], next + first_outcome[pair + 1]};
  }

  /// The successors of all of a state's pairs, with repeats.
  [[nodiscard]] std::span<const State> get_state_successors(Index s) const {
    return {next + first_outcome[first_pair[s]], next + first_outcome[first_pair[s + 1]]};
  }

  [[nodiscard]] Range get_reward_range() const {
    return compute_range<double>({reward, reward + pairs()});
  }

  /// For a state that is not terminal.
  [[nodiscard]] Index find_max_reward_pair(Index s) const {
    return std::max_element(reward + first_pair[s], reward + first_pair[s + 1]) - reward;
  }

  [[nodiscard]] Mdp with_rewards(const Vector& rewards) const {
    Mdp other = *this;
    other.reward = rewards.data();
    return other;
  }

  [[nodiscard]] auto get_pairs(Index s) const {
    return std::views::iota(first_pair[s], first_pair[s + 1]);
  }
  [[nodiscard]] auto get_outcomes(Index pair) const {
    return std::views::iota(first_outcome[pair], first_outcome[pair + 1]);
  }
  [[nodiscard]] std::int32_t get_rank(Index s, Index pair) const {
    return static_cast<std::int32_t>(pair - first_pair[s]);
  }

  /// The probability that a pair leads to a terminal state or to the end of the episode.
  [[nodiscard]] double get_end_probability(Index pair) const {
    double sum = 0;
    for (const Index i : get_outcomes(pair)) sum += terminal(next[i]) ? probability[i] : 0;
    return sum;
  }

  /// The work of one backup of every pair, and of one pair in each state.
  [[nodiscard]] Index get_sweep_work() const { return outcomes() + 2 * pairs() + 2 * states; }
  [[nodiscard]] Index get_policy_sweep_work() const { return states * (get_mean_row_length() + 3); }

  /// A budget of `sweep_count` sweeps. A small model gets that of one with 10,000 outcomes.
  [[nodiscard]] double get_budget(double sweep_count) const {
    return sweep_count * static_cast<double>(std::max<Index>(get_sweep_work(), 10'000));
  }

  [[nodiscard]] bool has_terminal_states() const {
    return std::adjacent_find(first_pair, first_pair + states + 1) != first_pair + states + 1;
  }
  [[nodiscard]] bool can_end() const {
    return has_terminal_states() ||
           std::ranges::any_of(std::views::iota(Index{0}, pairs()),
                               [&](Index pair) { return get_successors(pair).back() == states; });
  }

  /// The size of the model and of the host's solution.
  [[nodiscard]] double get_byte_count() const {
    return static_cast<double>(12 * outcomes() + 29 * pairs() + 36 * states);
  }

  /// Whether an optional workspace is within the budget. A model of over 1 GB keeps to
  /// 12 bytes an outcome, 32 a pair and 100 a state in all.
  [[nodiscard]] bool can_afford(double workspace_bytes) const {
    const auto spare_bytes = static_cast<double>(3 * pairs() + 44 * states);
    return workspace_bytes <= spare_bytes ||
           (get_byte_count() <= 1e9 && fits_in_memory(workspace_bytes));
  }
  /// What a policy's matrix and its multigrid hierarchy may take.
  [[nodiscard]] double estimate_chain_bytes() const {
    return static_cast<double>(states * (300 + 50 * get_mean_row_length()));
  }
  [[nodiscard]] bool can_store_chain() const { return fits_in_memory(estimate_chain_bytes()); }
  /// The bytes that are left beside a policy's matrix.
  [[nodiscard]] double get_free_bytes() const {
    return static_cast<double>(host.memory_limit()) - get_byte_count() - estimate_chain_bytes();
  }
  /// Rejects a workspace that would exceed the memory limit.
  void require_memory(double workspace_bytes) const {
    if (!fits_in_memory(workspace_bytes))
      host.require_memory(get_byte_count() + workspace_bytes, "solving this model");
  }
  [[nodiscard]] bool fits_in_memory(double workspace_bytes) const {
    return get_byte_count() + workspace_bytes <= static_cast<double>(host.memory_limit());
  }

  /// The mean outcomes of a pair, rounded up.
  [[nodiscard]] Index get_mean_row_length() const { return 1 + outcomes() / (pairs() + 1); }

  /// Starts to load some outcomes, or the first 48 of them. They need not exist.
  [[gnu::always_inline]] void prefetch_outcomes(Index first, Index count) const {
    const auto prefetch_block = [&](Index outcome) {
      prefetch_element(next, outcome);
      prefetch_element(probability, outcome);
      prefetch_element(probability, outcome + 8);
    };
    prefetch_block(first);
    if (count <= 16) return;
    prefetch_block(first + 16);
    prefetch_block(first + 32);
  }
  [[gnu::always_inline]] void prefetch_row(Index pair) const {
    prefetch_outcomes(first_outcome[pair], std::ssize(get_successors(pair)));
    prefetch_element(next, first_outcome[pair + 1] - 1);
    prefetch_element(probability, first_outcome[pair + 1] - 1);
  }

  /// The states that a thread takes at a time. It depends on the model alone.
  [[nodiscard]] Index get_chunk_size() const {
    if (outcomes() <= 1 << 15) return std::max<Index>(states, 1);
    const Index outcomes_per_chunk = std::min<Index>(outcomes() / 8 + 64, 1 << 16);
    return std::max<Index>(8, outcomes_per_chunk * states / (outcomes() + 1));
  }
};

}  // namespace planners
