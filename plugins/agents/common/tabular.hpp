// The two subjects of a tabular learner. Prediction follows a given policy and estimates its
// values; Control estimates action values and explores around the best of them.
//
// An update rule is a template that derives from its subject and adds `learn`, so each rule is
// written once for both. A subject gives it:
//   cell(step)                  the estimate that a step is evidence for: V(S), or Q(S, A)
//   final_value(step, random)   what the rest of an ended episode is worth: 0 unless truncated
//   count(step)                 moves the schedules on, after the step's updates
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include <rlhost/greedy.hpp>
#include <rlhost/parameters.hpp>
#include <rlhost/task.hpp>

#include "estimates.hpp"
#include "exploration.hpp"
#include "fixed_policy.hpp"

namespace common {

struct Tabular {
  Estimates values;
  double discount = 1;

  void prepare(rlhost::Task& task, int columns) {
    task.require_finite_returns();
    task.gauges = {"updates"};
    discount = task.discount;
    values.prepare(task, columns);
  }

  void action_values(const rlhost::Observation& observation, std::span<double> out) const {
    std::copy_n(values.row(observation.state).begin(), out.size(), out.begin());
  }
  void set_action_values(const rlhost::Observation& observation, std::span<const double> row) {
    std::copy(row.begin(), row.end(), values.row(observation.state).begin());
  }
  void gauges(std::span<double> out) const { out[0] = static_cast<double>(values.updates()); }

  /// A uniformly drawn legal action. The table must have a column for each action.
  RLHOST_INLINE int any_action(const rlhost::Observation& observation,
                               rlhost::Random& random) const {
    if (observation.legal.all()) return random.below(observation.legal.actions);
    return epsilon_greedy(values.row(observation.state).data(), observation.legal, 1, random);
  }
};

class Prediction : public Tabular {
 public:
  void declare(rlhost::Parameters& p) {
    p.add("policy", choice_, "The policy to follow and evaluate");
    p.choice("values", kind_, {"state", "action"},
             "Whether to estimate V or Q; for Q, each episode's first action is random");
    p.add("exploring_starts", exploring_starts_, "Open episodes in a uniformly drawn state");
    values.declare(p);
  }

  void prepare(rlhost::Task& task) {
    Tabular::prepare(task, of_actions() ? task.actions() : 1);
    policy_.prepare(task);
    task.predicts = true;
    task.hidden_tables = of_actions() ? RLHOST_STATE_VALUES : RLHOST_ACTION_VALUES;
    if (exploring_starts_) task.needs |= RLHOST_NEEDS_EXPLORING_STARTS;
  }

  RLHOST_INLINE int act(const rlhost::Observation& observation, rlhost::Random& random) {
    const int action = policy_.act(observation, random);
    return of_actions() && observation.first ? any_action(observation, random) : action;
  }

  [[nodiscard]] std::int64_t cell(const rlhost::Transition& step) const {
    return of_actions() ? values.cell(step.state, step.action) : step.state;
  }
  double final_value(const rlhost::Transition& step, rlhost::Random& random) {
    if (step.terminated) return 0;
    return values.row(step.next.state)[of_actions() ? policy_.act(step.next, random) : 0];
  }
  void count(const rlhost::Transition& step) { values.count(step); }

  [[nodiscard]] double state_value(const rlhost::Observation& observation) const {
    return values[observation.state];
  }
  void set_state_value(const rlhost::Observation& observation, double value) {
    values[observation.state] = value;
  }

 private:
  enum class Kind { state, action };

  [[nodiscard]] bool of_actions() const { return kind_ == Kind::action; }

  rlhost::PolicyChoice choice_;
  Kind kind_ = Kind::state;
  bool exploring_starts_ = false;
  FixedPolicy policy_;
};

struct Control : Tabular {
  Exploration exploration;

  void declare(rlhost::Parameters& p) {
    exploration.declare(p);
    values.declare(p);
  }

  void prepare(rlhost::Task& task) {
    Tabular::prepare(task, task.actions());
    exploration.prepare(task);
  }

  RLHOST_INLINE int act(const rlhost::Observation& observation, rlhost::Random& random) {
    return exploration.choose(values.row(observation.state).data(), observation, random);
  }

  [[nodiscard]] std::int64_t cell(const rlhost::Transition& step) const {
    return values.cell(step.state, step.action);
  }
  RLHOST_INLINE double final_value(const rlhost::Transition& step, rlhost::Random& random) {
    if (step.terminated) [[likely]]
      return 0;
    return values.row(step.next.state)[act(step.next, random)];
  }
  RLHOST_INLINE void count(const rlhost::Transition& step) {
    exploration.count(step);
    values.count(step);
  }
};

}  // namespace common
