// A small finite problem compiled for simulation: a step is one lookup, and at most one random
// draw, by Walker's alias method. All lanes and threads share one table.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include <rlhost/abi.h>
#include <rlhost/detail/model_builder.hpp>
#include <rlhost/detail/problem.hpp>
#include <rlhost/legal.hpp>

namespace rlhost::detail {

class SamplingTable {
 public:
  struct Result {
    double reward;
    std::int32_t state_delta;  ///< The next state minus the current one, which is 0 at the reset.
    std::int32_t status;
  };
  /// The results of a pair, or of the reset.
  struct Range {
    std::uint32_t first = 0, count = 0;
  };

  /// Returns null if the problem is unsuitable for a table, for example because it is too large.
  static std::unique_ptr<SamplingTable> compile(const Problem& problem, bool all_states,
                                                const Host& host) {
    const Spaces& spaces = problem.spaces;
    if (problem.has_sampler() || spaces.states() > max_pair_count / spaces.actions())
      return nullptr;
    std::vector<std::int64_t> states;
    try {
      states = ModelBuilder(problem, all_states, host, 32 * max_result_count).enumerate_states();
    } catch (const Invalid&) {
      return nullptr;  // The model is too large or invalid; stepping reports the latter.
    }
    auto table = std::make_unique<SamplingTable>();
    return table->fill(problem, states) ? std::move(table) : nullptr;
  }

  /// A column of the alias table, and a uniform variate to compare with the column's threshold.
  struct AliasDraw {
    std::uint64_t variate;
    std::uint32_t column;
  };

  /// Performs the first half of a draw; `resolve` completes it.
  [[nodiscard]] RLHOST_INLINE AliasDraw draw_column(Range range, Random& random) const {
    const std::uint64_t bits = random.bits();
    // The high word of bits × count selects the column, and the low word is the variate.
    const std::uint64_t carry = multiply_low(bits, range.count) >> 32;
    const AliasDraw alias_draw{
        bits * range.count,
        range.first + static_cast<std::uint32_t>(((bits >> 32) * range.count + carry) >> 32)};
    return alias_draw;
  }
  /// Prefetches the entries that `resolve` and its caller will read.
  RLHOST_INLINE void prefetch(AliasDraw alias_draw) const {
    __builtin_prefetch(&aliases_[alias_draw.column]);
    __builtin_prefetch(&results[alias_draw.column]);
  }
  [[nodiscard]] RLHOST_INLINE std::uint32_t resolve(AliasDraw alias_draw) const {
    const Alias& alias = aliases_[alias_draw.column];
    // A mask replaces the branch, which would be mispredicted.
    const std::uint32_t alias_mask = alias_draw.variate > alias.threshold ? ~0U : 0U;
    return alias_draw.column + (alias.offset & alias_mask);
  }
  /// Draws the index of a result.
  [[nodiscard]] std::uint32_t draw(Range range, Random& random) const {
    return resolve(draw_column(range, random));
  }

  Range start;
  std::vector<Range> pairs;  ///< [state][action]
  std::vector<Result> results;
  /// [state][action], filled only if transitions and rewards are deterministic and there are no
  /// metrics.
  std::vector<Result> deterministic_results;
  std::vector<Reward> rewards;       ///< [result], filled only if some reward is random.
  std::vector<double> metrics;       ///< [result][metric]
  std::vector<std::uint64_t> legal;  ///< [state][word]
  std::vector<std::int8_t> players;  ///< [state], filled only in a two-player game.

 private:
  static constexpr std::int64_t max_pair_count = 1 << 22;
  static constexpr std::int64_t max_result_count = 1 << 22;

  struct Alias {
    std::uint64_t threshold = UINT64_MAX;
    std::uint32_t offset = 0;  // The offset of the alias from this column, modulo 2^32.
  };

  bool fill(const Problem& problem, const std::vector<std::int64_t>& states) {
    const Spaces& spaces = problem.spaces;
    const int mask_word_count = spaces.legal_words();
    pairs.resize(spaces.states() * spaces.actions());
    legal.resize(spaces.states() * mask_word_count);
    if (spaces.has_trait(RLHOST_TWO_PLAYERS)) players.resize(spaces.states());
    std::vector<int> actions;
    std::vector<Outcome> outcomes;
    std::unordered_map<std::string, Range> known_ranges;
    bool is_stochastic = false;
    for (const std::int64_t state : states) {
      problem.list_actions(state, actions);
      if (mask_word_count > 0) LegalMaskWriter(legal.data(), state, mask_word_count).allow(actions);
      if (!players.empty()) players[state] = static_cast<std::int8_t>(problem.get_player(state));
      for (const int action : actions) {
        problem.list_outcomes(state, action, outcomes);
        pairs[state * spaces.actions() + action] =
            append_results(problem, state, action, outcomes, known_ranges);
        is_stochastic = is_stochastic || outcomes.size() > 1;
      }
      if (std::ssize(results) > max_result_count) return false;
    }
    if (problem.has_start()) {
      problem.list_start_outcomes(outcomes);
      start = append_results(problem, 0, -1, outcomes, known_ranges);
    }
    if (std::all_of(rewards.begin(), rewards.end(), [](Reward r) { return r.variance == 0; })) {
      rewards = std::vector<Reward>();
    } else if (!metrics.empty()) {
      return false;  // A metric may depend on the reward that is drawn.
    }
    if (!is_stochastic && rewards.empty() && metrics.empty() && !results.empty()) {
      for (const Range& pair : pairs) deterministic_results.push_back(results[pair.first]);
    }
    return true;
  }

  Range append_results(const Problem& problem, std::int64_t state, int action,
                       const std::vector<Outcome>& outcomes,
                       std::unordered_map<std::string, Range>& known_ranges) {
    const Range range{static_cast<std::uint32_t>(results.size()),
                      static_cast<std::uint32_t>(outcomes.size())};
    const std::size_t metric_count = get_list_length(problem.spaces.description().metrics);
    for (const Outcome& outcome : outcomes) {
      const bool terminated = outcome.terminated || problem.is_terminal(outcome.next);
      const std::int32_t nonterminal_status = action < 0 ? RLHOST_FIRST : 0;
      results.push_back({outcome.reward.mean, static_cast<std::int32_t>(outcome.next - state),
                         terminated ? RLHOST_TERMINATED : nonterminal_status});
      rewards.push_back(outcome.reward);
      if (metric_count == 0) continue;
      metrics.resize(metrics.size() + metric_count);
      if (action < 0 && !terminated) continue;
      problem.measure(state, action, outcome.reward.mean, terminated,
                      std::span(metrics).last(metric_count));
    }
    // Pairs with identical relative outcomes share their results, which keeps the table in the
    // cache.
    std::string key;
    const auto append_to_key = [&](const auto& value) {
      key.append(reinterpret_cast<const char*>(&value), sizeof value);
    };
    for (std::size_t i = 0; i < outcomes.size(); ++i) {
      append_to_key(outcomes[i].probability);
      append_to_key(results[range.first + i]);
      append_to_key(outcomes[i].reward);
    }
    for (const double metric : std::span(metrics).subspan(range.first * metric_count))
      append_to_key(metric);
    const auto [entry, is_new] = known_ranges.try_emplace(std::move(key), range);
    if (is_new) {
      append_aliases(outcomes);
    } else {
      results.resize(range.first);
      rewards.resize(range.first);
      metrics.resize(range.first * metric_count);
    }
    return entry->second;
  }

  /// Vose's construction: each column keeps its own probability, and one large outcome fills the
  /// rest.
  void append_aliases(const std::vector<Outcome>& outcomes) {
    const std::size_t first = aliases_.size();
    aliases_.resize(first + outcomes.size());
    if (outcomes.size() == 1) return;
    std::vector<double> scaled_probability;
    std::vector<std::uint32_t> small;
    std::vector<std::uint32_t> large;
    for (std::uint32_t i = 0; i < outcomes.size(); ++i) {
      scaled_probability.push_back(outcomes[i].probability * static_cast<double>(outcomes.size()));
      (scaled_probability[i] < 1 ? small : large).push_back(i);
    }
    while (!small.empty() && !large.empty()) {
      const std::uint32_t small_index = small.back();
      const std::uint32_t large_index = large.back();
      small.pop_back();
      aliases_[first + small_index] = {
          static_cast<std::uint64_t>(scaled_probability[small_index] * 0x1p64),
          large_index - small_index};
      scaled_probability[large_index] =
          (scaled_probability[large_index] + scaled_probability[small_index]) - 1;
      if (scaled_probability[large_index] < 1) {
        large.pop_back();
        small.push_back(large_index);
      }
    }
  }

  std::vector<Alias> aliases_;
};

}  // namespace rlhost::detail
