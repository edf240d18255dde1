// Enumerates a finite problem into compressed sparse rows, on all threads.
//
// The outcomes are listed twice: once to find the states and count their rows, and once to fill
// arrays of exactly that size. So the peak memory is the model's, and a model that is too large is
// rejected before it is allocated.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include <rlhost/abi.h>
#include <rlhost/detail/arena.hpp>
#include <rlhost/detail/problem.hpp>
#include <rlhost/detail/state_set.hpp>
#include <rlhost/host.hpp>
#include <rlhost/model.hpp>

namespace rlhost::detail {

struct OwnedModel {
  rlhost_model table{};
  std::vector<std::int64_t> observation, first_pair;
  std::vector<double> start;
  // NOLINTBEGIN(modernize-avoid-c-arrays): uninitialised, for first touch by the worker threads.
  std::unique_ptr<std::int64_t[]> first_outcome;
  std::unique_ptr<std::int32_t[]> action, next;
  std::unique_ptr<double[]> reward, probability, reward_square, outcome_reward;
  // NOLINTEND(modernize-avoid-c-arrays)
  std::shared_ptr<const Model> adopted;
};

class ModelBuilder {
 public:
  ModelBuilder(const Problem& problem, bool all_states, const Host& host, std::int64_t byte_limit,
               bool with_moments = false)
      : problem_(problem),
        all_states_(all_states || !problem.has_start()),
        host_(host),
        byte_limit_(static_cast<double>(byte_limit)),
        with_moments_(with_moments),
        discovered_(all_states_ ? 0 : problem.spaces.states()) {}

  /// Returns the model's state indices in ascending order. Throws Invalid if the model is too
  /// large.
  std::vector<std::int64_t> enumerate_states() {
    if (all_states_) {
      add_all_states();
    } else {
      std::vector<Outcome> start;
      problem_.list_start_outcomes(start);
      for (const Outcome& outcome : start) {
        if (!outcome.terminated && discovered_.insert(outcome.next))
          rows_.push_back({outcome.next});
      }
    }
    count_rows();
    std::sort(rows_.begin(), rows_.end(),
              [](StateCounts a, StateCounts b) { return a.state < b.state; });
    std::vector<std::int64_t> sorted_states;
    sorted_states.reserve(rows_.size());
    for (const StateCounts& row : rows_) sorted_states.push_back(row.state);
    if (!all_states_) discovered_.assign_ranks(sorted_states);
    return sorted_states;
  }

  std::unique_ptr<OwnedModel> build() {
    auto model = std::make_unique<OwnedModel>();
    model->observation = enumerate_states();
    const auto count = std::ssize(rows_);
    // Each row's counts become its offsets.
    std::int64_t pairs = 0;
    std::int64_t outcomes = 0;
    model->first_pair.reserve(count + 1);
    for (StateCounts& row : rows_) {
      model->first_pair.push_back(pairs);
      pairs += row.pairs;
      outcomes += std::exchange(row.outcomes, outcomes);
    }
    model->first_pair.push_back(pairs);
    allocate(model->first_outcome, pairs + 1);
    allocate(model->action, pairs);
    allocate(model->reward, pairs);
    allocate(model->next, outcomes);
    allocate(model->probability, outcomes);
    if (with_moments_) {
      allocate(model->reward_square, pairs);
      allocate(model->outcome_reward, outcomes);
    }
    model->first_outcome[pairs] = outcomes;
    host_.parallel_for(count, get_chunk_size(count, outcomes),
                       [&](std::int64_t begin, std::int64_t end) {
                         Scratch scratch;
                         for (std::int64_t s = begin; s < end; ++s) fill_state(*model, s, scratch);
                       });
    const double start_reward = fill_start(*model);
    model->table = {sizeof(rlhost_model),
                    model.get(),
                    release<OwnedModel>,
                    count,
                    model->observation.data(),
                    model->start.data(),
                    start_reward,
                    model->first_pair.data(),
                    model->action.get(),
                    model->reward.get(),
                    model->first_outcome.get(),
                    model->next.get(),
                    model->probability.get(),
                    model->reward_square.get(),
                    model->outcome_reward.get()};
    return model;
  }

  /// The alternative to `build` for a class that supplies its own model.
  [[nodiscard]] std::unique_ptr<OwnedModel> adopt(
      const std::shared_ptr<const Model>& custom) const {
    const auto count = static_cast<double>(custom->states);
    check_size(count, count, {0, custom->pairs(), custom->outcomes()});
    auto model = std::make_unique<OwnedModel>();
    model->adopted = custom;
    model->table = *custom;
    model->table.size = sizeof(rlhost_model);
    model->table.self = model.get();
    model->table.release = release<OwnedModel>;
    return model;
  }

 private:
  static constexpr std::int64_t end_of_episode = INT64_MAX;  // Sorts after every state.

  struct StateCounts {
    std::int64_t state, pairs = 0, outcomes = 0;
  };
  struct Successor {
    std::int64_t state;
    double probability, weighted_reward;
  };
  struct Scratch {
    std::vector<int> actions;
    std::vector<Outcome> outcomes;
    std::vector<Successor> successors;
  };

  template <class T>
  static void allocate(std::unique_ptr<T[]>& array, std::int64_t size) {  // NOLINT(*-c-arrays)
    array.reset(new T[size]);
  }

  /// Returns the number of states per chunk, which is large enough to amortise the scheduling cost.
  static std::int64_t get_chunk_size(std::int64_t states, std::int64_t outcomes) {
    return std::clamp<std::int64_t>(8192 * states / (outcomes + 1), 1, 4096);
  }

  /// Lists a pair's distinct successors in ascending order.
  void list_successors(std::int64_t state, int action, Scratch& scratch) const {
    problem_.list_outcomes(state, action, scratch.outcomes);
    std::vector<Successor>& list = scratch.successors;
    list.clear();
    for (const Outcome& outcome : scratch.outcomes) {
      list.push_back({outcome.terminated ? end_of_episode : outcome.next, outcome.probability,
                      outcome.probability * outcome.reward.mean});
    }
    // The order is total, so that duplicate successors are summed in the same order with any
    // standard library.
    const auto precedes = [](const Successor& a, const Successor& b) {
      if (a.state != b.state) return a.state < b.state;
      if (a.probability != b.probability) return a.probability < b.probability;
      return a.weighted_reward < b.weighted_reward;
    };
    if (!std::is_sorted(list.begin(), list.end(), precedes))
      std::sort(list.begin(), list.end(), precedes);
    std::size_t last = 0;
    for (std::size_t i = 1; i < list.size(); ++i) {
      if (list[i].state == list[last].state) {
        list[last].probability += list[i].probability;
        list[last].weighted_reward += list[i].weighted_reward;
      } else {
        list[++last] = list[i];
      }
    }
    list.resize(last + 1);
  }

  /// Counts a state's pairs and outcomes, and lists successors that have not been found yet.
  void count_row(StateCounts& row, Scratch& scratch,
                 std::vector<std::int64_t>& undiscovered) const {
    problem_.list_actions(row.state, scratch.actions);
    row.pairs = std::ssize(scratch.actions);
    for (const int action : scratch.actions) {
      list_successors(row.state, action, scratch);
      row.outcomes += std::ssize(scratch.successors);
      if (all_states_) continue;
      for (const Successor& next : scratch.successors) {
        if (next.state != end_of_episode && !discovered_.contains(next.state))
          undiscovered.push_back(next.state);
      }
    }
  }

  /// Throws Invalid if a model of `states` states would exceed the limits. `sum` holds the counts
  /// of a sample of `sample_size` states, from which the size is extrapolated.
  void check_size(double states, double sample_size, const StateCounts& sum) const {
    const double pairs = static_cast<double>(sum.pairs) * states / sample_size;
    const double outcomes = static_cast<double>(sum.outcomes) * states / sample_size;
    // The estimate includes a solver's working memory.
    const double bytes =
        100 * states + (with_moments_ ? 40 : 32) * pairs + (with_moments_ ? 20 : 12) * outcomes;
    if (bytes <= byte_limit_ && states < INT32_MAX) return;
    throw Invalid(text("the model is too large: ", all_states_ ? "its " : "its first ",
                       static_cast<std::int64_t>(states), " states would take about ",
                       format_bytes(bytes), " of memory, and the limit is ",
                       format_bytes(byte_limit_), " and 2^31 states"));
  }

  void add_all_states() {
    const std::int64_t count = problem_.spaces.states();
    // Without the sample, a huge model would be rejected only after listing its states.
    constexpr std::int64_t sample_size = 16;
    if (count > 64 * sample_size) {
      StateCounts sum{};
      Scratch scratch;
      std::vector<std::int64_t> undiscovered;
      Random random = Random::seeded(0);
      for (std::int64_t i = 0; i < sample_size; ++i) {
        StateCounts row{random.below(count)};
        count_row(row, scratch, undiscovered);
        sum = {0, sum.pairs + row.pairs, sum.outcomes + row.outcomes};
      }
      check_size(static_cast<double>(count), sample_size, sum);
    }
    rows_.reserve(count);
    for (std::int64_t state = 0; state < count; ++state) rows_.push_back({state});
  }

  /// Searches breadth first, and processes each slice of the queue in parallel.
  void count_rows() {
    StateCounts sum{};
    std::vector<std::vector<std::int64_t>> undiscovered;
    for (std::int64_t processed_count = 0; processed_count < std::ssize(rows_);) {
      const std::int64_t chunk_size =
          processed_count == 0 ? 1 : get_chunk_size(processed_count, sum.outcomes);
      const std::int64_t slice_size = std::min(std::ssize(rows_) - processed_count,
                                               processed_count == 0 ? 1 : 256 * chunk_size);
      undiscovered.assign((slice_size + chunk_size - 1) / chunk_size, {});
      host_.parallel_for(slice_size, chunk_size, [&](std::int64_t begin, std::int64_t end) {
        Scratch scratch;
        for (std::int64_t i = begin; i < end; ++i) {
          count_row(rows_[processed_count + i], scratch, undiscovered[begin / chunk_size]);
        }
      });
      for (const std::int64_t end = processed_count + slice_size; processed_count < end;
           ++processed_count) {
        sum = {0, sum.pairs + rows_[processed_count].pairs,
               sum.outcomes + rows_[processed_count].outcomes};
      }
      for (const auto& states : undiscovered) {
        for (const std::int64_t state : states) {
          if (discovered_.insert(state)) rows_.push_back({state});
        }
      }
      // The first state alone is too small a sample to extrapolate from.
      const auto known_count = static_cast<double>(processed_count == 1 ? 1 : rows_.size());
      check_size(known_count, static_cast<double>(processed_count), sum);
    }
  }

  [[nodiscard]] std::int32_t get_rank(std::int64_t state) const {
    if (state == end_of_episode) return static_cast<std::int32_t>(rows_.size());
    return all_states_ ? static_cast<std::int32_t>(state) : discovered_.get_rank(state);
  }

  void fill_state(OwnedModel& model, std::int64_t s, Scratch& scratch) const {
    std::int64_t pair = model.first_pair[s];
    std::int64_t outcome_index = rows_[s].outcomes;
    problem_.list_actions(rows_[s].state, scratch.actions);
    for (const int action : scratch.actions) {
      list_successors(rows_[s].state, action, scratch);
      model.action[pair] = action;
      model.first_outcome[pair] = outcome_index;
      // Rewards are summed as offsets from the first, so that the mean of equal rewards is exact.
      const double base = scratch.outcomes.front().reward.mean;
      double mean_offset = 0;
      double second_moment = 0;
      for (const auto& [probability, next, reward, terminated] : scratch.outcomes) {
        mean_offset += probability * (reward.mean - base);
        second_moment += probability * (reward.variance + reward.mean * reward.mean);
      }
      model.reward[pair] = base + mean_offset;
      if (with_moments_) model.reward_square[pair] = second_moment;
      for (const Successor& next : scratch.successors) {
        model.next[outcome_index] = get_rank(next.state);
        model.probability[outcome_index] = next.probability;
        if (with_moments_)
          model.outcome_reward[outcome_index] = next.weighted_reward / next.probability;
        ++outcome_index;
      }
      ++pair;
    }
  }

  /// Returns the expected reward of the reset.
  double fill_start(OwnedModel& model) const {
    model.start.assign(rows_.size() + 1, 0.0);
    if (!problem_.has_start()) {
      const auto nonterminal_count =
          std::count_if(rows_.begin(), rows_.end(), [](StateCounts r) { return r.pairs > 0; });
      if (nonterminal_count == 0) throw Invalid("every state is terminal");
      for (std::size_t s = 0; s < rows_.size(); ++s) {
        if (rows_[s].pairs > 0) model.start[s] = 1 / static_cast<double>(nonterminal_count);
      }
      return 0;
    }
    std::vector<Outcome> start;
    problem_.list_start_outcomes(start);
    double reward = 0;
    for (const Outcome& outcome : start) {
      model.start[get_rank(outcome.terminated ? end_of_episode : outcome.next)] +=
          outcome.probability;
      reward += outcome.probability * outcome.reward.mean;
    }
    return reward;
  }

  const Problem& problem_;
  bool all_states_;
  Host host_;
  double byte_limit_;
  bool with_moments_;
  StateSet discovered_;
  std::vector<StateCounts> rows_;
};

}  // namespace rlhost::detail
