// The hot path of a batch, which runs on every step and at the end of every episode.
#include <algorithm>
#include <array>
#include <bit>

#include <rlhost/simd/dispatch.hpp>

#include "framework/base/error.hpp"
#include "framework/rollout/batch_runner.hpp"

namespace rlhost::framework {
namespace {

template <class Visit>
RLHOST_INLINE void for_each_bit(std::uint64_t bits, Visit visit) {
  for (; bits != 0; bits &= bits - 1) visit(std::int64_t{std::countr_zero(bits)});
}

constexpr std::uint64_t bit(std::int64_t lane) { return std::uint64_t{1} << lane; }

template <class Group>
RLHOST_INLINE void add_to(double* sums, const double* values, std::int64_t lanes) {
  simd::for_each_group<Group>(lanes, [&](auto group) RLHOST_LAMBDA {
    group.store(sums, group.load(sums) + group.load(values));
  });
}

}  // namespace

RLHOST_INLINE void BatchRunner::close_bin(std::int64_t lane) {
  Lane& run = lanes_[lane];
  const std::size_t signals = recorder_.signal_count;
  const std::int64_t cell = run.cell;
  run.totals.returns += episode_sums_[0][lane];
  for (std::size_t s = 0; s < signals; ++s)
    rows_[s][cell] = std::exchange(episode_sums_[s][lane], 0.0);
  rows_[signals][cell] = static_cast<double>(stepper_.step_count() -
                                             std::exchange(run.bin_began, stepper_.step_count()));
  if (recorder_.is_discounted) {
    run.totals.discounted_returns += rows_[signals + 1][cell] =
        std::exchange(discounted_[lane], 0.0);
  }
  run.cell += block_.result.run_count;
  run.bin_end = std::min(run.bin_end + recorder_.bins.width, recorder_.budget.count);
}

/// Returns whether the run goes on.
template <bool ByEpisode>
RLHOST_INLINE bool BatchRunner::end_episode(std::int64_t lane) {
  Lane& run = lanes_[lane];
  const std::int64_t episodes = ++run.totals.episodes;

  weight_[lane] = 1;
  if constexpr (ByEpisode) {
    // Within a bin the sums run on, from one episode into the next.
    if (episodes != run.next_event) return true;
    if (episodes == run.bin_end) close_bin(lane);
    if (episodes == run.next_stop && !stop_at(lane, episodes)) return false;
    run.next_event = std::min(run.bin_end, run.next_stop);
  } else {
    run.totals.returns += std::exchange(episode_sums_[0][lane], 0.0);
    run.totals.discounted_returns += std::exchange(discounted_[lane], 0.0);
    if (recorder_.has_episodes) rows_[recorder_.signal_count][run.slot] += 1;
  }
  return true;
}

/// Resets lanes until each is in an episode. Returns those whose runs ended meanwhile.
template <bool ByEpisode>
RLHOST_INLINE std::uint64_t BatchRunner::open_episodes(std::uint64_t lanes) {
  std::uint64_t finished = 0;
  if (!start_states_.empty()) {
    for_each_bit(std::exchange(lanes, 0), [&](std::int64_t lane) { start_anywhere(lane); });
  }
  constexpr int max_empty_episodes = 10'000'000;
  for (int round = 0; lanes != 0; ++round) {
    if (!ByEpisode && round == max_empty_episodes)
      throw InputError("every episode ends before its first step");
    std::array<std::int64_t, max_lane_count> list;
    std::int64_t count = 0;
    for_each_bit(std::exchange(lanes, 0), [&](std::int64_t lane) { list[count++] = lane; });
    stepper_.reset(std::span(list.data(), count), call_tag_);
    for (const std::int64_t lane : std::span(list.data(), count))
      lanes |= as_word(batch_.status[lane] & RLHOST_TERMINATED) / RLHOST_TERMINATED << lane;
    for_each_bit(lanes, [&](std::int64_t lane) {
      if (block_.observer != nullptr) block_.observer->on_transition(batch_);
      for (std::size_t s = 0; s < episode_sums_.size(); ++s)
        episode_sums_[s][lane] += signals_[s][lane];
      for (std::size_t s = 0; !ByEpisode && s < signals_.size(); ++s)
        rows_[s][lanes_[lane].slot] += signals_[s][lane];
      if (recorder_.is_discounted) discounted_[lane] += batch_.reward[lane];
      if (!end_episode<ByEpisode>(lane)) finished |= bit(lane);
    });
    lanes &= ~finished;
  }
  return finished;
}

template <bool ByEpisode>
[[gnu::noinline]] void BatchRunner::restart(std::uint64_t ended) {
  std::uint64_t finished = 0;
  for_each_bit(ended, [&](std::int64_t lane) {
    if (!end_episode<ByEpisode>(lane)) finished |= bit(lane);
  });
  if (!ByEpisode && stepper_.step_count() == recorder_.budget.count) return;
  finished |= open_episodes<ByEpisode>(ended & ~finished);
  if (finished != 0) retire(finished);
}

/// A copy of what every step reads, which no plugin's stores can alias.
template <bool ByEpisode>
struct BatchRunner::Loop {
  using Signature = void(BatchRunner&);

  BatchRunner& runner;
  const rlhost_batch arrays = runner.batch_;
  const std::size_t signals = runner.recorder_.signal_count;
  CallTagSlot& call_tag = runner.call_tag_;
  const ActiveCallTag acting = make_call_tag(runner.agent_.plugin_id, CallKind::act);
  const ActiveCallTag stepping = make_call_tag(runner.stepper_.runs().plugin_id, CallKind::step);
  const ActiveCallTag learning = make_call_tag(runner.agent_.plugin_id, CallKind::learn);
  double* const returns =
      ByEpisode || runner.recorder_.has_episodes ? runner.episode_sums_[0] : nullptr;

  template <class Group>
  RLHOST_INLINE static void run(BatchRunner& runner) {
    const Loop loop{runner};
    const bool plain = runner.stepper_.is_plain() && loop.arrays.simulator == nullptr &&
                       runner.agent_.learn != nullptr && !runner.recorder_.is_discounted &&
                       runner.block_.observer == nullptr;
    // With one lane the branches of a step are not amortised, so a specialisation omits them.
    if constexpr (Group::lone) {
      while (plain && runner.batch_.lanes != 0) loop.step<Group, true>(1);
    }
    while (runner.batch_.lanes != 0) loop.step<Group, false>(runner.batch_.lanes);
  }

  template <class Group, bool Plain>
  RLHOST_INLINE void step(const std::int64_t lanes) const {
    Batch& batch = runner.batch_;
    ErrorBuffer& error = runner.error_;
    StepObserver* const observer = runner.block_.observer;

    call_tag.store(acting, std::memory_order_relaxed);
    error.check(runner.agent_.act(runner.agent_.self, &batch, &error));
    runner.stepper_.validate_actions<Plain>(lanes);
    if (!Plain && observer != nullptr) [[unlikely]]
      observer->on_action(batch);

    call_tag.store(stepping, std::memory_order_relaxed);
    runner.stepper_.advance<Plain>(lanes);
    const std::int64_t now = runner.stepper_.step_count();
    add_up<Group>(lanes);
    if (!Plain && runner.recorder_.is_discounted) add_discounted<Group>(lanes);

    std::uint64_t ended = 0;
    simd::for_each_group<Group>(lanes, [&]<class G>(G group) RLHOST_LAMBDA {
      ended |= G::bits(has(group.load(arrays.status), RLHOST_TERMINATED | RLHOST_TRUNCATED))
               << group.first;
    });
    if (!Plain && observer != nullptr) [[unlikely]]
      observer->on_transition(batch);

    // The end of the budget cuts an episode short, for an agent with updates still to make.
    if (!ByEpisode && now == runner.recorder_.budget.count) [[unlikely]] {
      for (std::int64_t lane = 0; lane < lanes; ++lane) arrays.status[lane] |= RLHOST_TRUNCATED;
    }
    if (Plain || runner.agent_.learn != nullptr) {
      call_tag.store(learning, std::memory_order_relaxed);
      const rlhost_status status = runner.agent_.learn(runner.agent_.self, &batch, &error);
      if (status != RLHOST_OK) [[unlikely]] {
        if (status != RLHOST_SOME_DIVERGED) error.fail(status);
        ended = runner.drop_diverged(ended);
      }
    }
    if (ended != 0) [[unlikely]]
      runner.restart<ByEpisode>(ended);
    if (!ByEpisode && now == runner.next_event_) [[unlikely]]
      runner.pass_step_event();
    // A step that searches may take as long as thousands of others.
    if (now % 4096 == 0 || (!Plain && arrays.simulator != nullptr)) [[unlikely]]
      runner.report_progress();
  }

  template <class Group>
  RLHOST_INLINE void add_up(const std::int64_t lanes) const {
    if (ByEpisode || returns != nullptr) add_to<Group>(returns, arrays.reward, lanes);
    if constexpr (ByEpisode) {
      for (std::size_t s = 1; s < signals; ++s) [[unlikely]]
        add_to<Group>(runner.episode_sums_[s], runner.signals_[s], lanes);
    } else if (!runner.in_order_) [[unlikely]] {
      for (std::size_t s = 0; s < signals; ++s) {
        for (std::int64_t lane = 0; lane < lanes; ++lane)
          runner.rows_[s][runner.lanes_[lane].slot] += runner.signals_[s][lane];
      }
    } else if (!runner.folds_batch_) {
      for (std::size_t s = 0; s < signals; ++s)
        add_to<Group>(runner.rows_[s] + runner.first_slot_, runner.signals_[s], lanes);
    }
  }

  template <class Group>
  RLHOST_INLINE void add_discounted(const std::int64_t lanes) const {
    simd::for_each_group<Group>(lanes, [&](auto group) RLHOST_LAMBDA {
      const auto weight = group.load(runner.weight_);
      group.store(runner.discounted_,
                  group.load(runner.discounted_) + weight * group.load(arrays.reward));
      // Subnormal numbers are slow, and would never reach 0.
      group.store(runner.weight_, select(weight < 1e-200, 0.0, weight * runner.discount_));
    });
  }
};

AgentRuns BatchRunner::run_batch() {
  const PluginCallScope outside_plugins(0, CallKind::none);
  const std::int64_t lanes = batch_.lanes;
  const std::uint64_t all = UINT64_MAX >> (max_lane_count - lanes);
  if (recorder_.budget.counts_episodes) {
    retire(open_episodes<true>(all));
    simd::dispatch<Loop<true>>(lanes)(*this);
  } else {
    open_episodes<false>(all);
    simd::dispatch<Loop<false>>(lanes)(*this);
  }
  call_tag_ = 0;
  report_progress();

  std::vector<std::int64_t> lane_of(lanes);
  for (std::int64_t lane = 0; lane < lanes; ++lane) lane_of[lanes_[lane].slot - first_slot_] = lane;
  for (const std::int64_t lane : lane_of) {
    recorder_.totals[lanes_[lane].slot] = lanes_[lane].totals;
    if (!lanes_[lane].diverged)
      block_.evaluator.evaluate(get_active_run(lane), recorder_.budget.count);
  }
  return std::move(agent_);
}

}  // namespace rlhost::framework
