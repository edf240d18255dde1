// Q-learning or SARSA on the cliff, with ε = 0.1. The k-th point of a sweep has α = 0.5 + k / 5000.
// Usage: baseline_cliff q_learning|sarsa ROWS COLUMNS RUNS EPISODES POINTS
#include <string>

#include "common.hpp"

namespace {

struct Move {
  int next;
  float reward;
};

std::vector<Move> make_moves(int rows, int columns) {
  std::vector<Move> moves;
  for (int cell = 0; cell < rows * columns; ++cell) {
    for (const auto& [down, right] : {std::pair{-1, 0}, {1, 0}, {0, -1}, {0, 1}}) {
      const int row = std::clamp(cell / columns + down, 0, rows - 1);
      const int column = std::clamp(cell % columns + right, 0, columns - 1);
      const bool falls = row == rows - 1 && column > 0 && column < columns - 1;
      moves.push_back({row * columns + (falls ? 0 : column), falls ? -100.0F : -1.0F});
    }
  }
  return moves;
}

/// Returns the steps taken.
template <bool Sarsa>
std::int64_t experiment(int rows, int columns, std::int64_t runs, std::int64_t episodes,
                        double alpha, baseline::Curve& returns) {
  constexpr double epsilon = 0.1;
  const std::vector<Move> moves = make_moves(rows, columns);
  const int start = (rows - 1) * columns;
  const int goal = rows * columns - 1;
  std::vector<double> table(moves.size());
  double* const q = table.data();
  std::int64_t steps = 0;
  for (std::int64_t run = 0; run < runs; ++run) {
    baseline::Generator random(run);
    std::fill(table.begin(), table.end(), 0.0);
    for (std::int64_t point = 0, episode = 0; point < returns.points(); ++point) {
      double total = 0;
      for (; episode < std::min(episodes, (point + 1) * returns.width); ++episode) {
        int action = Sarsa ? baseline::epsilon_greedy<4>(q + 4 * start, epsilon, random) : 0;
        for (int state = start; state != goal; ++steps) {
          if (!Sarsa) action = baseline::epsilon_greedy<4>(q + 4 * state, epsilon, random);
          const int pair = 4 * state + action;
          const Move move = moves[pair];
          const double* next = q + 4 * move.next;  // The goal's row stays 0.
          if (Sarsa) action = baseline::epsilon_greedy<4>(next, epsilon, random);
          const double ahead =
              Sarsa ? next[action]
                    : std::max(std::max(next[0], next[1]), std::max(next[2], next[3]));
          q[pair] += alpha * (move.reward + ahead - q[pair]);
          total += move.reward;
          state = move.next;
        }
      }
      returns.add(point, total);
    }
  }
  return steps;
}

}  // namespace

int main(int count, char** arguments) {
  if (count != 7) return 2;
  const auto run = std::string(arguments[1]) == "sarsa" ? experiment<true> : experiment<false>;
  const std::int64_t runs = std::stoll(arguments[4]);
  const std::int64_t episodes = std::stoll(arguments[5]);
  std::vector<baseline::Curve> sweep(std::stoi(arguments[6]), baseline::Curve(episodes));
  std::vector<const baseline::Curve*> curves;
  std::int64_t steps = 0;
  for (baseline::Curve& returns : sweep) {
    const double alpha = 0.5 + static_cast<double>(curves.size()) / 5000;
    steps += run(std::stoi(arguments[2]), std::stoi(arguments[3]), runs, episodes, alpha, returns);
    curves.push_back(&returns);
  }
  baseline::finish(curves, runs, steps, sweep[0].total() / static_cast<double>(runs * episodes));
}
