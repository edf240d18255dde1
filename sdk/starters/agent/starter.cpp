// Q-learning, as a starting point for your own method:
//
//   Q(S, A) ← Q(S, A) + α (R + γ max Q(S', a) − Q(S, A))
//
// A learner is written for one run, and the host copies it for each. <rlhost/learner.hpp> lists the
// optional members.
#include <rlhost/agent.hpp>

namespace {

struct Starter {
  static constexpr auto name = "starter";
  static constexpr auto help = "Learns action values while behaving ε-greedily";

  double epsilon = 0.1, step_size = 0.5, discount = 1;
  rlhost::QTable q;

  void declare(rlhost::Parameters& p) {
    p.add("epsilon", epsilon, "The probability ε of a random action").range(0, 1);
    p.add("step_size", step_size, "The step size α").range(0, 1);
  }

  void prepare(rlhost::Task& task) {
    task.require_finite_returns();
    discount = task.discount;
    q = rlhost::QTable(task);
  }

  int act(const rlhost::Observation& seen, rlhost::Random& random) const {
    return q.epsilon_greedy(seen, epsilon, random);
  }

  void learn(const rlhost::Transition& step, rlhost::Random& /*random*/) {
    // A truncated episode has not terminated: its last state still has a value.
    const double ahead = step.terminated ? 0 : discount * q.max(step.next);
    double& value = q(step.state, step.action);
    value += step_size * (step.reward + ahead - value);
  }

  // This member lets the host grade, save and plot the learned values.
  void action_values(const rlhost::Observation& seen, std::span<double> out) const {
    q.read(seen, out);
  }

  // This member lets a manifest's `start_from` load saved values.
  void set_action_values(const rlhost::Observation& seen, std::span<const double> values) {
    q.write(seen, values);
  }
};

}  // namespace

RLHOST_PLUGIN(Starter)
