// Prioritized sweeping (Moore and Atkeson, 1993; Sutton and Barto, section 8.4). A pair is queued
// when its error in the model exceeds `threshold`. Planning takes the largest error first,
//
//   Q(s, a) ← r(s, a) + γ Σ p(s′ | s, a) V(s′),   where V(s′) = max Q(s′, a′)
//
// and then looks at the pairs that lead to s. The update is an expected one, with no step size.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "../common/exploration.hpp"
#include "planning.hpp"
#include "priority_queue.hpp"

namespace dyna {

struct PrioritizedSweeping : Planning {
  static constexpr auto name = "prioritized_sweeping";
  static constexpr auto help = "Plans backwards from changes in value, the largest first";

  common::Exploration exploration;
  double threshold = 1e-4;

  LearnedModel model;
  PriorityQueue queue;
  std::vector<double> q, v;
  /// Σ p(s′) V(s′) for each entry. It follows V, so that a priority takes constant time.
  std::vector<double> ahead;
  /// Lists of the outcomes that lead to each state.
  std::vector<std::int32_t> first_arrival, next_arrival;
  double updates = 0;

  void declare(rlhost::Parameters& p) {
    exploration.declare(p);
    Planning::declare(p, model);
    p.add("threshold", threshold, "The error θ that a pair must exceed to be queued")
        .range(0, 1e100);
  }

  void prepare(rlhost::Task& task) {
    if (planning_steps == 0) {
      throw rlhost::Invalid("planning_steps", "it learns only by planning, so it needs at least 1");
    }
    Planning::prepare(task, model);
    exploration.prepare(task);
    q = task.action_table(initial_value);
    q.resize(q.size() + actions, 0);
    task.reserve(task.states(), std::int64_t{3} * actions + 1);
    ahead = task.action_table();
    queue = PriorityQueue(ahead.size());
    v = task.state_table(initial_value);
    v.push_back(0);
    first_arrival.assign(v.size(), LearnedModel::none);
    task.gauges = {"updates"};
  }

  void begin_run(rlhost::Random& /*random*/) {
    model.begin_run();
    next_arrival.reserve(ahead.size());
  }

  std::span<double> row(std::int64_t state) {
    return std::span(q).subspan(pair(state, 0), actions);
  }

  int act(const rlhost::Observation& observation, rlhost::Random& random) {
    if (observation.first) mark_illegal(row(observation.state), observation.legal);
    return exploration.choose(row(observation.state).data(), observation, random);
  }

  void learn(const rlhost::Transition& step, rlhost::Random& /*random*/) {
    exploration.count(step);
    const std::int32_t next = step.terminated ? end : static_cast<std::int32_t>(step.next.state);
    if (!step.terminated) mark_illegal(row(next), step.next.legal);
    const std::int32_t taken = model.record(pair(step.state, step.action), step.reward, next);
    if (next_arrival.size() < model.outcomes.size()) {
      next_arrival.push_back(first_arrival[next]);
      first_arrival[next] = static_cast<std::int32_t>(next_arrival.size() - 1);
    }
    ahead[taken] = model.expected(model.entries[taken], v.data());
    revalue(next);  // Its illegal actions, or values that it was given, may be new.
    consider(taken);

    for (int i = 0; i < planning_steps && !queue.empty(); ++i, ++updates) {
      const std::int32_t entry = queue.pop();
      const std::int32_t updated = model.entries[entry].pair;
      ahead[entry] =
          model.expected(model.entries[entry], v.data());  // Afresh, without gathered rounding.
      q[updated] = target(entry);
      revalue(updated / actions);
    }
  }

  [[nodiscard]] double target(std::int32_t entry) const {
    return model.entries[entry].reward + discount * ahead[entry];
  }

  void consider(std::int32_t entry) {
    const double error = rlhost::abs(target(entry) - q[model.entries[entry].pair]);
    if (error > threshold) queue.raise(entry, error);
  }

  /// Brings V(s) up to date, and passes its change to the pairs that lead to s.
  void revalue(std::int32_t state) {
    const double best = rlhost::row_max(rlhost::Row{row(state).data(), actions}, rlhost::Legal{});
    const double change = best - v[state];
    if (change == 0) return;
    v[state] = best;
    for (std::int32_t i = first_arrival[state]; i != LearnedModel::none; i = next_arrival[i]) {
      const LearnedModel::Outcome& arrival = model.outcomes[i];
      ahead[arrival.entry] += model.share(arrival) * change;
      consider(arrival.entry);
    }
  }

  void action_values(const rlhost::Observation& observation, std::span<double> out) const {
    std::copy_n(&q[pair(observation.state, 0)], actions, out.begin());
  }
  void set_action_values(const rlhost::Observation& observation, std::span<const double> values) {
    std::ranges::copy(values, row(observation.state).begin());
  }
  void gauges(std::span<double> out) const { out[0] = updates; }
};

}  // namespace dyna
