// Plays a given policy and learns nothing: a yardstick for learners, which needs no model.
#include <rlhost/agent.hpp>

#include "../common/fixed_policy.hpp"

namespace {

struct DiscretePlayer {
  common::FixedPolicy given;

  void prepare(const rlhost::Task& task) { given.prepare(task); }
  int act(const rlhost::Observation& observation, rlhost::Random& random) {
    return given.act(observation, random);
  }
  static void learn(const rlhost::Transition& /*step*/, rlhost::Random& /*random*/) {}
};

struct RealPlayer {
  rlhost::GivenPolicy given;
  std::int64_t time = 0;

  void prepare(const rlhost::Task& task) { given = task.policy; }
  void act(const rlhost::Observation& observation, rlhost::Random& random,
           std::span<double> action) {
    time = observation.first ? 0 : time + 1;
    given.draw(observation, time, random.bits(), action);
  }
  static void learn(const rlhost::Transition& /*step*/, rlhost::Random& /*random*/) {}
};

struct FixedPolicy {
  static constexpr auto name = "fixed_policy";
  static constexpr auto help = "Plays a given policy, and learns nothing";
  static constexpr std::uint64_t needs = 0;

  rlhost::PolicyChoice choice;

  void declare(rlhost::Parameters& p) { p.add("policy", choice, "The policy to play"); }
  static rlhost::AgentHandle configure(const rlhost::Task& task) {
    return task.actions() > 0 ? rlhost::plain_learner(DiscretePlayer(), task)
                              : rlhost::plain_learner(RealPlayer(), task);
  }
};

}  // namespace

RLHOST_PLUGIN(FixedPolicy)
