// Three families of large models, each of which favours a different method, and `structured_model`.
#include <array>

#include <rlhost/plugin.hpp>

#include "structured_model.hpp"

namespace {

/// Each pair has a few successors, drawn with their weights at random, and a reward from 0 to 1.
/// With a `reach` the states form a ring, and the chain mixes slowly.
struct RandomModel {
  static constexpr auto name = "random_model";
  static constexpr auto help = "A random sparse model, for benchmarks";

  using State = std::int64_t;

  int states = 200'000, actions = 10, successors = 10, reach = 0;
  double ending = 0;

  void declare(rlhost::Parameters& p) {
    p.add("states", states, "The number of states").at_least(1);
    p.add("actions", actions, "The actions in each state").range(1, 1000);
    p.add("successors", successors, "The successors drawn for each pair").range(1, 1000);
    p.add("reach", reach, "The farthest that a successor lies; 0 is anywhere").at_least(0);
    p.add("ending", ending, "The chance that a step ends the episode").range(0, 1);
  }

  [[nodiscard]] rlhost::Description describe() const {
    return {.factors = {{"state", states}},
            .actions = rlhost::numbered(0, actions - 1),
            .discount = 0.99,
            .continuing = ending == 0,
            .all_states = true};
  }

  void outcomes(State state, int action, rlhost::Outcomes<State>& out) const {
    rlhost::Random random = rlhost::Random::seeded(state * actions + action);
    const double reward = random.uniform();
    rlhost::Random again = random;
    double sum = 0;
    for (int i = 0; i < successors; ++i) sum += random.uniform();
    for (int i = 0; i < successors; ++i)
      out.add((1 - ending) * again.uniform() / sum, successor(state, random), reward);
    out.end(ending, reward);
  }

  State successor(State state, rlhost::Random& random) const {
    if (reach == 0) return random.below(states);
    return (state + std::int64_t{reach} * (states - 1) + random.below(2 * reach + 1)) % states;
  }
};

/// A move goes ahead with probability 0.8, and slips to each side with 0.1. Each step pays -1.
struct SlipperyGrid {
  static constexpr auto name = "slippery_grid";
  static constexpr auto help = "A square grid with its goal in a corner, for benchmarks";

  struct State {
    int row, column;
  };

  int size = 500;

  void declare(rlhost::Parameters& p) {
    p.add("size", size, "The height and width").range(2, 40'000);
  }

  [[nodiscard]] rlhost::Description describe() const {
    return {.factors = {{"row", size}, {"column", size}},
            .actions = {"up", "right", "down", "left"},
            .discount = 0.999,
            .all_states = true};
  }

  [[nodiscard]] bool terminal(State cell) const {
    return cell.row == size - 1 && cell.column == size - 1;
  }

  void outcomes(State cell, int action, rlhost::Outcomes<State>& out) const {
    constexpr std::array<State, 4> moves{{{-1, 0}, {0, 1}, {1, 0}, {0, -1}}};
    for (const int turn : {0, 1, 3}) {
      const State move = moves[(action + turn) % 4];
      const State next{std::clamp(cell.row + move.row, 0, size - 1),
                       std::clamp(cell.column + move.column, 0, size - 1)};
      out.add(turn == 0 ? 0.8 : 0.1, next, -1, terminal(next));
    }
  }
};

/// Two queues in series. A step is an arrival, a service at either, or nothing. Each server works
/// at less than the arrival rate, or faster for a fee. A full queue turns arrivals away, or blocks
/// the first.
struct TandemQueue {
  static constexpr auto name = "tandem_queue";
  static constexpr auto help = "Choose the service rates of two queues in series, for benchmarks";

  struct State {
    int first, second;
  };

  int size = 300;

  void declare(rlhost::Parameters& p) {
    p.add("size", size, "The lengths that a queue can have").range(2, 40'000);
  }

  [[nodiscard]] rlhost::Description describe() const {
    return {.factors = {{"first", size}, {"second", size}},
            .actions = {"slow_slow", "slow_fast", "fast_slow", "fast_fast"},
            .discount = 0.999,
            .continuing = true,
            .all_states = true};
  }

  void outcomes(State queues, int action, rlhost::Outcomes<State>& out) const {
    constexpr double arrival = 0.25;
    constexpr std::array rates{0.2, 0.35};
    constexpr double fee = 3;
    const auto [first, second] = queues;
    const int fast_first = action / 2;
    const int fast_second = action % 2;
    const double reward = -(first + 2 * second) / 10.0 - fee * (fast_first + fast_second);
    const bool passes = first > 0 && second + 1 < size;
    out.add(arrival, {std::min(first + 1, size - 1), second}, reward);
    out.add(rates[fast_first], passes ? State{first - 1, second + 1} : queues, reward);
    out.add(rates[fast_second], {first, std::max(second - 1, 0)}, reward);
    out.add(1 - arrival - rates[fast_first] - rates[fast_second], queues, reward);
  }
};

}  // namespace

RLHOST_PLUGIN(RandomModel, SlipperyGrid, TandemQueue, planner_tests::structured::StructuredModel)
