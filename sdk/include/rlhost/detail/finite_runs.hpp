// Simulates a finite problem, from its sampling table if it has one and otherwise from its
// outcomes. The batch holds each lane's current state.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include <rlhost/abi.h>
#include <rlhost/detail/environment.hpp>
#include <rlhost/detail/problem.hpp>
#include <rlhost/detail/sampling_table.hpp>

namespace rlhost::detail {

class FiniteRuns final : public EnvironmentRuns {
 public:
  FiniteRuns(const Environment& environment, const Problem& problem,
             const SamplingTable* sampling_table, std::span<const std::uint64_t> seeds)
      : environment_(environment),
        shared_problem_(problem),
        sampling_table_(sampling_table),
        action_count_(problem.spaces.actions()),
        mask_word_count_(problem.spaces.legal_words()),
        draws_(seeds.size()),
        metrics_(get_list_length(problem.spaces.description().metrics)) {
    for (const std::uint64_t seed : seeds) random_.push_back(Random::seeded(seed));
    if (problem.spaces.has_trait(RLHOST_VARIES_BY_RUN | RLHOST_VARIES_OVER_TIME)) {
      for (Random& random : random_) {
        lane_problems_.push_back({problem.clone()});
        lane_problems_.back().problem->begin_run(random);
      }
    }
    if (sampling_table == nullptr) {
      table.step = forward_step<FiniteRuns, &FiniteRuns::step_from_outcomes>;
    } else if (sampling_table->deterministic_results.empty() && seeds.size() == 1) {
      table.step = forward_step<FiniteRuns, &FiniteRuns::step_stochastic_single_lane>;
    } else if (sampling_table->deterministic_results.empty()) {
      table.step = forward_step<FiniteRuns, &FiniteRuns::step_stochastic>;
    } else if (seeds.size() == 1 && mask_word_count_ == 0 && sampling_table->players.empty()) {
      table.step = forward_step<FiniteRuns, &FiniteRuns::step_deterministic_single_lane>;
    } else {
      table.step = forward_step<FiniteRuns, &FiniteRuns::step_deterministic>;
    }
  }

  [[nodiscard]] const Problem& get_problem(std::int64_t lane) const {
    return lane_problems_.empty() ? shared_problem_ : *lane_problems_[lane].problem;
  }

  void swap(std::int64_t a, std::int64_t b) noexcept override {
    std::swap(random_[a], random_[b]);
    if (!lane_problems_.empty()) std::swap(lane_problems_[a], lane_problems_[b]);
  }

  void copy(std::int64_t to, const EnvironmentRuns& source, std::int64_t from) override {
    if (lane_problems_.empty()) return;
    const LaneProblem& original = static_cast<const FiniteRuns&>(source).lane_problems_[from];
    lane_problems_[to] = {original.problem->clone(), original.episode_count};
  }

  std::string draw(const rlhost_batch& batch, std::int64_t lane) override {
    const bool terminated = (batch.status[lane] & RLHOST_TERMINATED) != 0;
    const std::optional<std::string> custom = get_problem(lane).draw(batch.state[lane], terminated);
    return custom ? *custom : environment_.render_default(batch.state[lane]);
  }

  void reset(const rlhost_batch& batch, std::span<const std::int64_t> lanes) override {
    if (sampling_table_ != nullptr && sampling_table_->start.count > 0) {
      reset_from_table(batch, lanes);
    } else {
      for (const std::int64_t lane : lanes) reset_from_outcomes(batch, lane);
    }
  }

  void start_from(const rlhost_batch& batch, std::int64_t lane, std::int64_t state) {
    begin_episode(lane);
    write_first_observation(batch, lane, state);
  }

 private:
  struct LaneProblem {
    std::unique_ptr<Problem> problem;
    std::int64_t episode_count = 0;
  };

  void step_deterministic_single_lane(const rlhost_batch& batch) {
    const std::int64_t state = batch.state[0];
    write_transition(
        batch, 0, state,
        sampling_table_->deterministic_results[state * action_count_ + batch.action[0]]);
  }

  void step_deterministic(const rlhost_batch& batch) {
    const SamplingTable::Result* results = sampling_table_->deterministic_results.data();
    const rlhost_batch b = batch;  // The stores below cannot alias a local copy.
    const std::int64_t action_count = action_count_;
#pragma GCC unroll 4
    for (std::int64_t lane = 0; lane < b.lanes; ++lane) {
      write_transition(b, lane, b.state[lane],
                       results[b.state[lane] * action_count + b.action[lane]]);
    }
    observe_batch_if_needed(batch);
  }

  void reset_from_table(const rlhost_batch& batch, std::span<const std::int64_t> lanes) {
    const rlhost_batch b = batch;
    const SamplingTable& sampling = *sampling_table_;
    const SamplingTable::Range start = sampling.start;
    const auto draw = [&, random = random_.data()](std::int64_t lane) {
      return start.count == 1 ? start.first : sampling.draw(start, random[lane]);
    };
    if (sampling.rewards.empty() && metrics_.empty() && mask_word_count_ == 0 &&
        b.player == nullptr) {
      for (const std::int64_t lane : lanes)
        write_transition(b, lane, 0, sampling.results[draw(lane)]);
      return;
    }
    for (const std::int64_t lane : lanes) {
      b.state[lane] = 0;
      write_result(b, lane, draw(lane));
      observe_from_table(b, lane);
    }
  }

  RLHOST_INLINE static void write_transition(const rlhost_batch& batch, std::int64_t lane,
                                             std::int64_t from, SamplingTable::Result result) {
    batch.state[lane] = from + result.state_delta;
    batch.reward[lane] = result.reward;
    batch.status[lane] = result.status;
  }

  /// With one lane, as in a search, no other lane hides the cache misses, so this prefetches the
  /// next state's entries.
  void step_stochastic_single_lane(const rlhost_batch& batch) {
    const SamplingTable& sampling = *sampling_table_;
    const SamplingTable::AliasDraw alias_draw = sampling.draw_column(
        sampling.pairs[batch.state[0] * action_count_ + batch.action[0]], random_[0]);
    sampling.prefetch(alias_draw);
    write_result(batch, 0, sampling.resolve(alias_draw));
    const SamplingTable::Range* next = &sampling.pairs[batch.state[0] * action_count_];
    __builtin_prefetch(next);
    __builtin_prefetch(next + action_count_ - 1);
    observe_from_table(batch, 0);
  }

  void step_stochastic(const rlhost_batch& batch) {
    const rlhost_batch b = batch;
    const SamplingTable& sampling = *sampling_table_;
    const std::int64_t action_count = action_count_;
    Random* const random = random_.data();
    SamplingTable::AliasDraw* const draws = draws_.data();
    // The first pass prefetches for all lanes, so that their cache misses overlap.
    for (std::int64_t lane = 0; lane < b.lanes; ++lane) {
      draws[lane] = sampling.draw_column(
          sampling.pairs[b.state[lane] * action_count + b.action[lane]], random[lane]);
      sampling.prefetch(draws[lane]);
    }
    if (sampling.rewards.empty() && metrics_.empty()) {
      for (std::int64_t lane = 0; lane < b.lanes; ++lane) {
        write_transition(b, lane, b.state[lane], sampling.results[sampling.resolve(draws[lane])]);
      }
    } else {
      for (std::int64_t lane = 0; lane < b.lanes; ++lane)
        write_result(b, lane, sampling.resolve(draws[lane]));
    }
    observe_batch_if_needed(batch);
  }

  RLHOST_INLINE void write_result(const rlhost_batch& batch, std::int64_t lane, std::size_t index) {
    write_transition(batch, lane, batch.state[lane], sampling_table_->results[index]);
    if (!sampling_table_->rewards.empty())
      batch.reward[lane] = sampling_table_->rewards[index].draw(random_[lane]);
    for (std::size_t m = 0; m < metrics_.size(); ++m) {
      batch.metrics[m][lane] = sampling_table_->metrics[index * metrics_.size() + m];
    }
  }

  RLHOST_INLINE void observe_from_table(const rlhost_batch& batch, std::int64_t lane) const {
    const std::int64_t state = batch.state[lane];
    for (int w = 0; w < mask_word_count_; ++w)
      batch.legal[lane * mask_word_count_ + w] =
          sampling_table_->legal[state * mask_word_count_ + w];
    if (batch.player != nullptr) batch.player[lane] = sampling_table_->players[state] != 0 ? 1 : 0;
  }

  RLHOST_INLINE void observe_batch_if_needed(const rlhost_batch& batch) const {
    if (mask_word_count_ > 0 || batch.player != nullptr) observe_batch_from_table(batch);
  }

  [[gnu::noinline]] void observe_batch_from_table(const rlhost_batch& batch) const {
    for (std::int64_t lane = 0; lane < batch.lanes; ++lane) observe_from_table(batch, lane);
  }

  void step_from_outcomes(const rlhost_batch& batch) {
    for (std::int64_t lane = 0; lane < batch.lanes; ++lane) {
      const auto action = static_cast<int>(batch.action[lane]);
      get_problem(lane).list_outcomes(batch.state[lane], action, outcomes_, &random_[lane]);
      sample_outcome(batch, lane, batch.state[lane], action);
    }
  }

  void reset_from_outcomes(const rlhost_batch& batch, std::int64_t lane) {
    begin_episode(lane);
    if (get_problem(lane).has_start()) {
      get_problem(lane).list_start_outcomes(outcomes_);
      return sample_outcome(batch, lane, 0, -1);
    }
    constexpr int max_attempt_count = 1 << 24;
    for (int attempt = 0; attempt < max_attempt_count; ++attempt) {
      const std::int64_t state = random_[lane].below(shared_problem_.spaces.states());
      if (!get_problem(lane).is_terminal(state)) return write_first_observation(batch, lane, state);
    }
    throw Invalid("every state is terminal");
  }

  void begin_episode(std::int64_t lane) {
    if (!lane_problems_.empty())
      lane_problems_[lane].problem->begin_episode(lane_problems_[lane].episode_count++);
  }

  void write_first_observation(const rlhost_batch& batch, std::int64_t lane, std::int64_t state) {
    batch.state[lane] = state;
    batch.status[lane] = RLHOST_FIRST;
    if (sampling_table_ != nullptr) return observe_from_table(batch, lane);
    observe_from_problem(batch, lane);
  }

  /// Samples one of `outcomes_` and writes it to the lane. `action` is -1 at the reset.
  void sample_outcome(const rlhost_batch& batch, std::int64_t lane, std::int64_t from, int action) {
    const Outcome* outcome = outcomes_.data();
    if (outcomes_.size() > 1) {
      double remaining = random_[lane].uniform();
      while ((remaining -= outcome->probability) >= 0 && outcome != &outcomes_.back()) ++outcome;
    }
    const bool terminated = outcome->terminated || get_problem(lane).is_terminal(outcome->next);
    const std::int64_t nonterminal_status = action < 0 ? RLHOST_FIRST : 0;
    batch.state[lane] = outcome->next;
    batch.reward[lane] = outcome->reward.draw(random_[lane]);
    batch.status[lane] = terminated ? std::int64_t{RLHOST_TERMINATED} : nonterminal_status;
    observe_from_problem(batch, lane);
    if (metrics_.empty() || (action < 0 && !terminated)) return;
    std::fill(metrics_.begin(), metrics_.end(), 0.0);
    get_problem(lane).measure(from, action, batch.reward[lane], terminated, metrics_);
    for (std::size_t m = 0; m < metrics_.size(); ++m) batch.metrics[m][lane] = metrics_[m];
  }

  void observe_from_problem(const rlhost_batch& batch, std::int64_t lane) {
    if (batch.player != nullptr)
      batch.player[lane] = get_problem(lane).get_player(batch.state[lane]);
    if (mask_word_count_ == 0) return;
    get_problem(lane).list_actions(batch.state[lane], legal_actions_);
    LegalMaskWriter(batch.legal, lane, mask_word_count_).allow(legal_actions_);
  }

  const Environment& environment_;
  const Problem& shared_problem_;
  const SamplingTable* sampling_table_;
  int action_count_, mask_word_count_;
  std::vector<Random> random_;
  std::vector<LaneProblem> lane_problems_;
  // Scratch buffers, reused between steps.
  std::vector<SamplingTable::AliasDraw> draws_;
  std::vector<double> metrics_;
  std::vector<Outcome> outcomes_;
  std::vector<int> legal_actions_;
};

}  // namespace rlhost::detail
