// Dyna-Q (Sutton, 1990; Sutton and Barto, section 8.2). The real step, and then each of
// `planning_steps` steps drawn from the model, makes the update of Q-learning:
//
//   Q(S, A) ← Q(S, A) + α (R + γ max Q(S′, a) − Q(S, A))
//
// Planning draws uniformly from the pairs that were tried; the book draws a state, then an action.
// Actions are chosen across lanes, but each run plans by itself: its updates are a chain of
// lookups, which vectors make slower.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include <rlhost/simd.hpp>

#include "../common/exploration.hpp"
#include "planning.hpp"

namespace dyna {

/// `Bonus` gives the reward that planning uses, and may add to the model.
template <class Bonus>
struct Dyna : Planning {
  struct Run {
    LearnedModel model;
    rlhost::Rate alpha;
    Bonus bonus;
  };

  rlhost::Schedule epsilon{0.1};
  rlhost::Schedule step_size{0.1};

  Run fresh;
  std::vector<Run> runs;
  std::int64_t* run_in = nullptr;  ///< Each lane's place in `runs`.
  rlhost::simd::Table q;
  rlhost::simd::LaneRate exploration;
  std::int64_t* acted_in = nullptr;

  void declare(rlhost::Parameters& p) {
    p.add("epsilon", epsilon, "The chance ε of a uniformly random action").range(0, 1);
    p.add("step_size", step_size, "The step size α").range(0, 1);
    Planning::declare(p, fresh.model);
    fresh.bonus.declare(p);
  }

  void prepare(rlhost::Task& task) {
    Planning::prepare(task, fresh.model);
    task.reserve(end, actions + (epsilon.by_visit() ? 1 : 0));
    fresh.alpha = rlhost::Rate(step_size, task, actions);
    fresh.bonus.prepare(task);
  }

  void allocate(rlhost::simd::Storage& storage) {
    q = storage.table(end + 1, actions, initial_value);
    exploration = {epsilon, storage, end};
    acted_in = storage.column<std::int64_t>();
    run_in = storage.column<std::int64_t>();
    runs.assign(storage.lanes(), fresh);
    for (std::int64_t lane = 0; lane < storage.lanes(); ++lane) {
      run_in[lane] = lane;
      runs[lane].model.begin_run();
      std::ranges::fill(q.row_of(lane, end), 0.0);
    }
  }

  template <class L>
  RLHOST_INLINE L::Index act(const L& lanes) {
    const auto state = lanes.state();
    lanes.store(acted_in, state);
    for (std::int64_t i = 0; !lanes.legal().all() && i < L::width; ++i) {
      if (rlhost::has(lanes.batch.status[lanes.first + i], RLHOST_FIRST))
        look(lanes.batch, lanes.first + i);
    }
    return rlhost::epsilon_greedy(q.row(lanes), lanes.legal(), exploration(lanes, state),
                                  lanes.random_bits());
  }

  template <class L>
  RLHOST_INLINE void learn(const L& lanes) {
    exploration.count(lanes, lanes.load(acted_in));
    const std::int64_t last = lanes.first + L::width;
    if (actions == 4 && step_size.constant()) {  // The usual case, whose loops unroll.
      learn_in<4>(lanes.batch, lanes.streams, lanes.first, last);
    } else {
      learn_in<0>(lanes.batch, lanes.streams, lanes.first, last);
    }
  }

  /// If `Actions` is not 0, it is their number and the step size is constant.
  template <int Actions>
  [[gnu::noinline]] void learn_in(const rlhost_batch& batch, const rlhost::simd::Streams& streams,
                                  std::int64_t first, std::int64_t last) {
    const int width = Actions > 0 ? Actions : actions;
    const double gamma = discount;
    const double constant = step_size.initial;
    for (std::int64_t lane = first; lane < last; ++lane) {
      Run& run = runs[run_in[lane]];
      double* const table = q.row_of(lane, 0).data();
      const auto update = [&](std::int32_t pair, double reward, std::int64_t next) RLHOST_LAMBDA {
        const double* row = table + next * width;
        double best = row[0];
        for (int action = 1; action < width; ++action) best = rlhost::max(best, row[action]);
        const double alpha = Actions > 0 ? constant : run.alpha.next(pair);
        table[pair] += alpha * (reward + gamma * best - table[pair]);
      };

      const bool terminated = rlhost::has(batch.status[lane], RLHOST_TERMINATED);
      const auto state = static_cast<std::int32_t>(acted_in[lane]);
      const auto next = terminated ? end : static_cast<std::int32_t>(batch.state[lane]);
      const std::int32_t taken = pair(state, batch.action[lane]);
      if (batch.legal != nullptr && !terminated) look(batch, lane);
      run.bonus.visit(run.model, state, q.row_of(lane, state));
      run.bonus.tried(run.model.record(taken, batch.reward[lane], next));
      update(taken, batch.reward[lane], next);

      rlhost::Random random = streams.get(lane);
      const std::span<const LearnedModel::Entry> tried = run.model.entries;
      const auto plan = [&](std::uint64_t bits) RLHOST_LAMBDA {
        const std::int64_t drawn = rlhost::index_from(bits, std::ssize(tried));
        const LearnedModel::Entry& entry = tried[drawn];
        update(entry.pair, run.bonus.added_to(entry.reward, drawn),
               run.model.draw_next(entry, random));
      };
      for (int left = planning_steps; left > 0; left -= 2) {
        const std::uint64_t bits = random.bits();
        plan(bits);
        if (left > 1) plan(bits >> 32);
      }
      streams.set(lane, random);
      if (Actions == 0 && rlhost::has(batch.status[lane], RLHOST_TERMINATED | RLHOST_TRUNCATED)) {
        run.alpha.end_episode();
      }
    }
  }

  /// Takes in which actions a lane's observation allows.
  [[gnu::noinline]] void look(const rlhost_batch& batch, std::int64_t lane) const {
    mark_illegal(q.row_of(lane, batch.state[lane]),
                 {actions, batch.legal + lane * ((actions + 63) / 64)});
  }

  void action_values(std::int64_t lane, const rlhost::Observation& observation,
                     std::span<double> out) const {
    std::ranges::copy(q.row_of(lane, observation.state), out.begin());
  }
  void set_action_values(std::int64_t lane, const rlhost::Observation& observation,
                         std::span<const double> values) const {
    std::ranges::copy(values, q.row_of(lane, observation.state).begin());
  }
};

struct NoBonus {
  void declare(rlhost::Parameters& /*p*/) {}
  void prepare(rlhost::Task& /*task*/) {}
  void visit(LearnedModel& /*model*/, std::int32_t /*state*/, std::span<const double> /*row*/) {}
  void tried(std::int32_t /*entry*/) {}
  static double added_to(double reward, std::int64_t /*entry*/) { return reward; }
};

struct DynaQ : Dyna<NoBonus> {
  static constexpr auto name = "dyna_q";
  static constexpr auto help = "Q-learning that also replays steps from a learned model";
};

}  // namespace dyna
