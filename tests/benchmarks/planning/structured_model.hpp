// The chains and queueing networks of the planner tests, as an environment.
#pragma once

#include <cmath>

#include <rlhost/environment.hpp>

#include "tests/plugins/planners/structured/families.hpp"

namespace planner_tests::structured {

struct StructuredModel {
  static constexpr auto name = "structured_model";
  static constexpr auto help = "A member of a structured family, for benchmarks";

  enum class Family {
    river_swim,
    ruin,
    corridor,
    prize_corridor,
    ring,
    stopping,
    replacement,
    tandem_queues
  };
  enum class Criterion { discounted, total, average };

  using State = std::int64_t;

  Family family = Family::river_swim;
  Criterion criterion = Criterion::discounted;
  int state_count = 10'000;
  int queue_count = 3;
  double load = 0.5;
  Rules rules{};

  void declare(rlhost::Parameters& p) {
    p.choice("family", family,
             {"river_swim", "ruin", "corridor", "prize_corridor", "ring", "stopping", "replacement",
              "tandem_queues"},
             "The family");
    p.choice("criterion", criterion, {"discounted", "total", "average"},
             "The default criterion, and the variant of the family that suits it");
    p.add("states", state_count, "The number of states; approximate for tandem_queues")
        .range(16, 1e8);
    p.add("queues", queue_count, "The number of queues in tandem_queues").range(1, 4);
    p.add("load", load, "The arrival rate of tandem_queues, divided by the service rate")
        .range(0, 10);
  }

  rlhost::Description describe() {
    rules = make_family_rules();
    if (criterion == Criterion::average) rules = add_restart(rules);
    return {.factors = {{"state", rules.state_count}},
            .actions = rlhost::numbered(0, rules.action_count - 1),
            .discount = criterion == Criterion::discounted ? 0.999 : 1,
            .average_reward = criterion == Criterion::average,
            .all_states = true};
  }

  [[nodiscard]] bool terminal(State state) const {
    return rules.is_terminal(static_cast<int>(state));
  }

  void outcomes(State state, int action, rlhost::Outcomes<State>& out) const {
    for (const Outcome& outcome : rules.get_outcomes(static_cast<int>(state), action)) {
      if (outcome.next_state == episode_end) {
        out.end(outcome.probability, outcome.reward);
      } else {
        out.add(outcome.probability, outcome.next_state, outcome.reward,
                terminal(outcome.next_state));
      }
    }
  }

  /// Under total reward no loop pays, so the values are finite.
  [[nodiscard]] Rules make_family_rules() const {
    const bool is_total = criterion == Criterion::total;
    const bool is_discounted = criterion == Criterion::discounted;
    switch (family) {
      case Family::river_swim:
        return make_rules(RiverSwim{.state_count = state_count,
                                    .downstream_reward = is_total ? 0 : 0.005,
                                    .is_episodic = is_total});
      case Family::ruin:
        return make_rules(GamblersRuin{.state_count = state_count,
                                       .is_absorbing = criterion == Criterion::average});
      case Family::corridor:
        return make_rules(Corridor{.state_count = state_count});
      case Family::prize_corridor:
        return make_rules(PrizeGrid{.column_count = state_count,
                                    .reward_offset = is_discounted ? 0.0 : -9.0,
                                    .moves_earn_reward = !is_discounted});
      case Family::ring:
        return make_rules(Ring{
            .state_count = state_count, .step_cost = is_total ? 0.01 : 0, .is_episodic = is_total});
      case Family::stopping:
        return make_rules(OptimalStopping{.state_count = state_count});
      case Family::replacement:
        return make_rules(
            MachineReplacement{.state_count = state_count, .end_probability = is_total ? 1e-4 : 0});
      case Family::tandem_queues:
        break;
    }
    const auto level_count = std::lround(std::pow(state_count, 1.0 / queue_count));
    return make_rules(TandemQueues{.queue_count = queue_count,
                                   .level_count = static_cast<int>(level_count),
                                   .load = load,
                                   .ends_when_empty = is_total});
  }
};

}  // namespace planner_tests::structured
