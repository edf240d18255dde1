// Q-learning on the taxi, with ε = 0.1, α = 0.5 and episodes of at most 200 steps.
// Usage: baseline_taxi RUNS EPISODES
#include <string>

#include "common.hpp"

namespace {

constexpr int states = 500, actions = 6, step_limit = 200;
constexpr int arrival = 20;

struct Move {
  std::int16_t next, reward;
};

int state_of(int cell, int passenger, int destination) {
  return (cell * 5 + passenger) * 4 + destination;
}

Move make_move(int state, int action) {
  constexpr std::array stands{0, 4, 20, 23};
  constexpr std::array west_of_wall{1, 6, 15, 17, 20, 22};
  const auto open_east = [&](int cell) {
    return (cell + 5) % 5 != 4 && std::count(west_of_wall.begin(), west_of_wall.end(), cell) == 0;
  };
  int cell = state / 20;
  int passenger = state / 4 % 5;
  const auto stand =
      static_cast<int>(std::find(stands.begin(), stands.end(), cell) - stands.begin());
  int reward = -1;
  if (action == 0) {
    cell += cell < 20 ? 5 : 0;
  } else if (action == 1) {
    cell -= cell >= 5 ? 5 : 0;
  } else if (action == 2) {
    cell += open_east(cell) ? 1 : 0;
  } else if (action == 3) {
    cell -= open_east(cell - 1) ? 1 : 0;
  } else if (stand < 4 && passenger == (action == 4 ? stand : 4)) {
    passenger = action == 4 ? 4 : stand;
    if (passenger == state % 4) reward = arrival;
  } else {
    reward = -10;
  }
  return {static_cast<std::int16_t>(state_of(cell, passenger, state % 4)),
          static_cast<std::int16_t>(reward)};
}

void experiment(std::int64_t runs, std::int64_t episodes) {
  constexpr double epsilon = 0.1;
  constexpr double alpha = 0.5;
  std::vector<Move> moves;
  std::vector<int> starts;
  for (int state = 0; state < states; ++state) {
    for (int action = 0; action < actions; ++action) moves.push_back(make_move(state, action));
    const int passenger = state / 4 % 5;
    if (passenger < 4 && passenger != state % 4) starts.push_back(state);
  }
  baseline::Curve returns(episodes);
  std::vector<double> table(moves.size());
  double* const q = table.data();
  std::int64_t steps = 0;
  for (std::int64_t run = 0; run < runs; ++run) {
    baseline::Generator random(run);
    std::fill(table.begin(), table.end(), 0.0);
    for (std::int64_t point = 0, episode = 0; point < returns.points(); ++point) {
      int total = 0;
      for (; episode < std::min(episodes, (point + 1) * returns.width); ++episode) {
        int state = starts[random.below(static_cast<int>(starts.size()))];
        for (int time = 0; time < step_limit; ++time) {
          const int pair = actions * state +
                           baseline::epsilon_greedy<actions>(q + actions * state, epsilon, random);
          const Move move = moves[pair];
          const double* next = q + actions * move.next;  // A final state's row stays 0.
          const double ahead =
              std::max(std::max(std::max(next[0], next[1]), std::max(next[2], next[3])),
                       std::max(next[4], next[5]));
          q[pair] += alpha * (move.reward + ahead - q[pair]);
          total += move.reward;
          state = move.next;
          ++steps;
          if (move.reward == arrival) break;
        }
      }
      returns.add(point, total);
    }
  }
  baseline::finish({&returns}, runs, steps, returns.total() / static_cast<double>(runs * episodes));
}

}  // namespace

int main(int count, char** arguments) {
  if (count != 3) return 2;
  experiment(std::stoll(arguments[1]), std::stoll(arguments[2]));
}
