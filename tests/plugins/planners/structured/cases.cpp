#include "cases.hpp"

#include <algorithm>
#include <cmath>
#include <format>
#include <initializer_list>

#include <rlhost/random.hpp>

#include "families.hpp"

namespace planner_tests::structured {
namespace {

/// Draws a case's parameters, and records the named ones. Draws must be sequenced: use separate
/// statements or a braced initialiser, never two arguments of one call.
class Sampler {
 public:
  explicit Sampler(Case& test_case)
      : case_(test_case), random_(rlhost::Random::seeded(test_case.index)) {}

  [[nodiscard]] bool is_total() const { return case_.criterion_kind == CriterionKind::total; }
  [[nodiscard]] bool is_average() const { return case_.criterion_kind == CriterionKind::average; }

  template <class T>
  T record(std::string_view name, T value) {
    case_.parameters += std::format(" {}={}", name, value);
    return value;
  }

  std::uint64_t draw_seed() { return random_.bits(); }
  bool draw_flag(double probability) { return random_.bernoulli(probability); }
  double draw_uniform(double low, double high) { return random_.uniform(low, high); }

  double draw_log_uniform(double low, double high) {
    return low * std::pow(high / low, random_.uniform());
  }

  /// Log-uniform from `low` to `high` inclusive.
  int draw_count(int low, int high) {
    return std::min(static_cast<int>(draw_log_uniform(low, high + 1)), high);
  }

  template <class T>
  T draw_choice(std::initializer_list<T> choices) {
    return choices.begin()[random_.below(choices.size())];
  }

  /// Mostly small. The two upper ranges surround 32,768 and 100,000 outcomes.
  int draw_outcome_count() {
    const double quantile = random_.uniform();
    if (quantile < 0.94) return draw_count(30, 6000);
    return quantile < 0.98 ? draw_count(6000, 60'000) : draw_count(60'000, 160'000);
  }

  int draw_state_count(int outcomes_per_state, int min_state_count = 4) {
    return record("states", std::max(draw_outcome_count() / outcomes_per_state, min_state_count));
  }

  /// Usually at most `max_narrow_width`, and otherwise around 24, 64 or 200 outcomes.
  int draw_row_width(int max_narrow_width, double wide_probability) {
    if (!draw_flag(wide_probability)) return draw_count(1, max_narrow_width);
    const int threshold = draw_choice({24, 24, 24, 64, 64, 200});
    return threshold - 4 + random_.below(9);
  }

  /// Round values give exact ties, and arbitrary ones give rows that do not sum to exactly 1.
  double draw_success_rate() {
    return record("success_rate", draw_flag(0.5) ? draw_choice({0.6, 0.75, 0.8, 0.9, 0.99, 1.0})
                                                 : draw_uniform(0.55, 0.99));
  }

  double draw_step_cost(double low, double high) {
    return record("step_cost", draw_flag(0.5) ? 0 : draw_log_uniform(low, high));
  }

  /// An episodic model usually restarts under average reward, and never under total reward.
  Rules draw_restart(const Rules& rules) {
    const bool restarts = !is_total() && draw_flag(is_average() ? 0.85 : 0.2);
    return record("restarts", restarts) ? add_restart(rules) : rules;
  }

 private:
  Case& case_;
  rlhost::Random random_;
};

Rules draw_lake(Sampler& sampler) {
  return sampler.draw_restart(make_rules(FrozenLake{
      .side_length = sampler.record("side_length", sampler.draw_count(8, 40)),
      .hole_density = sampler.record("hole_density", sampler.draw_uniform(0.02, 0.2)),
      .success_rate = sampler.record(
          "success_rate", sampler.draw_flag(0.6) ? sampler.draw_choice({1.0 / 3, 1.0 / 3, 0.5, 0.8})
                                                 : sampler.draw_uniform(1.0 / 3, 0.95)),
      .seed = sampler.draw_seed()}));
}

Rules draw_corridor(Sampler& sampler) {
  return sampler.draw_restart(make_rules(
      Corridor{.state_count = sampler.draw_state_count(4),
               .success_rate = sampler.draw_success_rate(),
               .prize = sampler.record("prize", sampler.draw_choice({1.0, 10.0, 1000.0})),
               .step_cost = sampler.draw_step_cost(1e-3, 1),
               .has_hole = sampler.record("has_hole", sampler.draw_flag(0.4))}));
}

Rules draw_prizes(Sampler& sampler, int row_count, int column_count) {
  PrizeGrid grid{
      .row_count = row_count,
      .column_count = column_count,
      .success_rate = sampler.draw_flag(0.25) ? sampler.record("success_rate", 1.0)
                                              : sampler.draw_success_rate(),
      .final_prize = sampler.record("final_prize", sampler.draw_choice({10.0, 1000.0, 1e5})),
      .prize_period = sampler.record("prize_period", sampler.draw_count(2, 20)),
      .prize_density = sampler.record("prize_density", sampler.draw_choice({0.0, 0.0, 0.05, 1.0})),
      .moves_earn_reward = sampler.record("moves_earn_reward", sampler.draw_flag(0.5)),
      .seed = sampler.draw_seed()};
  // Positive cell rewards make the total infinite, so they are rare under that criterion.
  const bool has_costs = sampler.draw_flag(sampler.is_total() ? 0.85 : 0.4);
  grid.reward_offset = sampler.record(
      "reward_offset", has_costs ? sampler.draw_choice({0, 1}) - grid.prize_period : 0);
  return sampler.draw_restart(make_rules(grid));
}

Rules draw_prize_corridor(Sampler& sampler) {
  return draw_prizes(sampler, 1, sampler.draw_state_count(5));
}

Rules draw_prize_grid(Sampler& sampler) {
  const int cell_count = std::max(sampler.draw_outcome_count() / 13, 9);
  // The reference's time grows with the square of the shorter side.
  const int max_row_count = std::min(static_cast<int>(std::sqrt(cell_count)), 40);
  const int row_count = sampler.record(
      "rows", sampler.draw_flag(0.5) ? max_row_count : sampler.draw_count(2, max_row_count));
  return draw_prizes(sampler, row_count, sampler.record("columns", cell_count / row_count));
}

Rules draw_ruin(Sampler& sampler) {
  const int max_stake = sampler.record("max_stake", sampler.draw_choice({1, 1, 1, 2, 5}));
  return make_rules(GamblersRuin{
      .state_count = sampler.draw_state_count(2 * max_stake + 1),
      .win_probability = sampler.record(
          "win_probability", sampler.draw_flag(0.5) ? 0.5 : sampler.draw_uniform(0.35, 0.65)),
      .max_stake = max_stake,
      .is_absorbing = sampler.is_average()});
}

Rules draw_river_swim(Sampler& sampler) {
  RiverSwim river{.state_count = sampler.draw_state_count(4), .is_episodic = sampler.is_total()};
  if (sampler.draw_flag(0.6)) {
    river.upstream_probability = sampler.record("upstream", sampler.draw_uniform(0.25, 0.6));
    river.downstream_probability = sampler.record("downstream", sampler.draw_uniform(0.02, 0.25));
  }
  const bool is_zero = sampler.is_total() && sampler.draw_flag(0.85);
  river.downstream_reward =
      sampler.record("downstream_reward", is_zero ? 0 : sampler.draw_log_uniform(1e-3, 0.1));
  return make_rules(river);
}

Rules draw_ring(Sampler& sampler) {
  const int max_jump = sampler.record("max_jump", (sampler.draw_row_width(4, 0.08) + 1) / 2);
  return make_rules(Ring{.state_count = sampler.draw_state_count(4 * max_jump, 2 * max_jump + 2),
                         .success_rate = sampler.draw_success_rate(),
                         .max_jump = max_jump,
                         .step_cost = sampler.draw_step_cost(1e-3, 1),
                         .is_episodic = sampler.is_total()});
}

Rules draw_stopping(Sampler& sampler) {
  return sampler.draw_restart(make_rules(OptimalStopping{
      .state_count = sampler.draw_state_count(3),
      .up_probability = sampler.record(
          "up_probability", sampler.draw_flag(0.5) ? 0.5 : sampler.draw_uniform(0.4, 0.6)),
      .step_cost = sampler.draw_step_cost(1e-7, 1e-2),
      .peak_count = sampler.record("peak_count", sampler.draw_count(1, 8))}));
}

Rules draw_replacement(Sampler& sampler) {
  const int max_wear_step = sampler.record("max_wear_step", sampler.draw_row_width(3, 0.08));
  return make_rules(MachineReplacement{
      .state_count = sampler.draw_state_count(max_wear_step + 2, max_wear_step + 3),
      .wear_probability = sampler.record("wear_probability", sampler.draw_log_uniform(0.01, 0.9)),
      .max_wear_step = max_wear_step,
      .replacement_cost = sampler.record("replacement_cost", sampler.draw_log_uniform(5, 5000)),
      .end_probability = sampler.record(
          "end_probability", sampler.is_total() ? sampler.draw_log_uniform(1e-6, 0.05) : 0)});
}

Rules draw_tandem_queues(Sampler& sampler) {
  const int queue_count = sampler.record("queues", sampler.draw_choice({2, 2, 3, 4}));
  // The reference's fill-in limits the size. Each maximum has more than 32,768 outcomes.
  constexpr std::array max_level_counts{96, 13, 6};
  const double state_count =
      sampler.draw_outcome_count() / ((queue_count + 1.0) * (queue_count + 2));
  const int level_count = std::clamp(static_cast<int>(std::pow(state_count, 1.0 / queue_count)) + 1,
                                     2, max_level_counts[queue_count - 2]);
  return make_rules(TandemQueues{.queue_count = queue_count,
                                 .level_count = sampler.record("levels", level_count),
                                 .load = sampler.record("load", sampler.draw_uniform(0.3, 1.1)),
                                 .fee = sampler.record("fee", sampler.draw_log_uniform(0.1, 10)),
                                 .ends_when_empty = sampler.is_total()});
}

Rules draw_rare_failures(Sampler& sampler) {
  const int spare_count = sampler.record("spares", sampler.draw_choice({0, 1, 1, 2, 3}));
  const int phase_count = sampler.draw_flag(0.4)
                              ? 1
                              : std::max(sampler.draw_outcome_count() / (7 * spare_count + 7), 1);
  return sampler.draw_restart(make_rules(RareFailures{
      .required_count = sampler.record("required", sampler.draw_count(1, 10)),
      .spare_count = spare_count,
      .phase_count = sampler.record("phases", phase_count),
      .failure_probability = sampler.record("failure", sampler.draw_log_uniform(1e-12, 1e-4)),
      .repair_probability = sampler.record("repair", sampler.draw_log_uniform(0.01, 0.45))}));
}

Rules draw_random_ending(Sampler& sampler) {
  const int action_count = sampler.record("actions", sampler.draw_count(1, 12));
  const int successor_count = sampler.record("successors", sampler.draw_row_width(10, 0.15));
  return sampler.draw_restart(make_rules(RandomEnding{
      .state_count =
          sampler.draw_state_count(action_count * (successor_count + 1), successor_count),
      .action_count = action_count,
      .successor_count = successor_count,
      .end_probability = sampler.record("end_probability", sampler.draw_log_uniform(1e-6, 0.3)),
      .min_reward = sampler.record("min_reward", sampler.draw_choice({-1.0, -0.5, 0.0})),
      .topology = static_cast<RandomEnding::Topology>(
          sampler.record("topology", sampler.draw_choice({0, 0, 1, 2, 3}))),
      .seed = sampler.draw_seed()}));
}

struct Family {
  std::string_view name;
  Rules (*draw_rules)(Sampler&);
  bool must_converge = false;
};

constexpr std::array families{Family{"lake", draw_lake, true},
                              Family{"corridor", draw_corridor, true},
                              Family{"prize_corridor", draw_prize_corridor, true},
                              Family{"prize_grid", draw_prize_grid},
                              Family{"ruin", draw_ruin},
                              Family{"river_swim", draw_river_swim},
                              Family{"ring", draw_ring},
                              Family{"stopping", draw_stopping},
                              Family{"replacement", draw_replacement},
                              Family{"tandem_queues", draw_tandem_queues},
                              Family{"rare_failures", draw_rare_failures},
                              Family{"random_ending", draw_random_ending}};

// Backward induction has no size-dependent methods, so it has the smallest share.
constexpr std::array criterion_cycle{
    CriterionKind::discounted, CriterionKind::total, CriterionKind::average, CriterionKind::horizon,
    CriterionKind::discounted, CriterionKind::total, CriterionKind::average};

rlhost_criterion draw_criterion(Sampler& sampler, CriterionKind kind) {
  if (kind == CriterionKind::discounted) {
    const double discount = sampler.draw_flag(0.5)
                                ? sampler.draw_choice({0.5, 0.9, 0.99, 0.999, 0.9999, 1 - 1e-7})
                                : 1 - sampler.draw_log_uniform(1e-7, 0.5);
    return {sampler.record("discount", discount), 0, 0};
  }
  if (kind == CriterionKind::horizon) {
    return {sampler.record("discount", sampler.draw_choice({1.0, 1.0, 0.95})),
            sampler.record("horizon", sampler.draw_count(1, 200)), 0};
  }
  return {1, 0, kind == CriterionKind::average ? 1 : 0};
}

}  // namespace

std::vector<std::string_view> get_family_names() {
  std::vector<std::string_view> names;
  for (const Family& family : families) names.push_back(family.name);
  return names;
}

std::string_view get_family_name(std::int64_t index) {
  return families[index % families.size()].name;
}

Case make_case(std::int64_t index) {
  const Family& family = families[index % families.size()];
  Case test_case;
  test_case.index = index;
  test_case.family = family.name;
  test_case.must_converge = family.must_converge;
  test_case.criterion_kind = criterion_cycle[index / families.size() % criterion_cycle.size()];
  Sampler sampler(test_case);
  test_case.criterion = draw_criterion(sampler, test_case.criterion_kind);
  test_case.rules = family.draw_rules(sampler);
  if (sampler.record("reversed_actions", sampler.draw_flag(0.5))) {
    test_case.rules = reverse_actions(test_case.rules);
  }
  if (sampler.record("shuffled", sampler.draw_flag(0.25))) {
    test_case.encoding.shuffle_seed = sampler.draw_seed();
  }
  test_case.encoding.bypasses_terminal_states = sampler.draw_flag(0.5);
  test_case.checks_early_stops = sampler.draw_flag(0.1);
  test_case.checker_seed = sampler.draw_seed();
  return test_case;
}

std::string format_case(const Case& test_case) {
  return std::format("case {} {} {} [{}]", test_case.index, test_case.family,
                     criterion_names[static_cast<int>(test_case.criterion_kind)],
                     test_case.parameters.substr(1));
}

}  // namespace planner_tests::structured
