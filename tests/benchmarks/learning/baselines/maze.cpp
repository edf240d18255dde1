// Dyna-Q in the static maze, with ε = 0.1 and α = 0.1. Planning draws from the pairs tried so far.
// Usage: baseline_maze PLANNING_STEPS RUNS EPISODES
#include <string>
#include <string_view>

#include "common.hpp"

namespace {

constexpr int rows = 6;
constexpr int columns = 9;
constexpr int pairs = 4 * rows * columns;
constexpr std::string_view map =
    ".......#G"
    "..#....#."
    "S.#....#."
    "..#......"
    ".....#..."
    ".........";
constexpr int start = map.find('S');
constexpr int goal = map.find('G');

std::array<int, pairs> make_moves() {
  std::array<int, pairs> moves{};
  int pair = 0;
  for (int cell = 0; cell < rows * columns; ++cell) {
    for (const auto& [down, right] : {std::pair{-1, 0}, {1, 0}, {0, -1}, {0, 1}}) {
      const int next = std::clamp(cell / columns + down, 0, rows - 1) * columns +
                       std::clamp(cell % columns + right, 0, columns - 1);
      moves[pair++] = map[next] == '#' ? cell : next;
    }
  }
  return moves;
}

/// The compiler makes a branch of std::max here, which planning would mispredict.
double larger(double a, double b) { return a > b ? a : b; }

struct Step {
  int pair, next;
  double reward;
};

void experiment(int planning_steps, std::int64_t runs, std::int64_t episodes) {
  const std::array<int, pairs> moves = make_moves();
  baseline::Curve lengths(episodes);
  std::int64_t steps = 0;
  for (std::int64_t run = 0; run < runs; ++run) {
    baseline::Generator random(run);
    std::array<double, pairs> q{};  // The goal's row stays 0.
    std::array<Step, pairs> model;
    std::array<bool, pairs> tried{};
    int known = 0;
    const auto update = [&](const Step& step) {
      const double* next = &q[4 * step.next];
      const double best = larger(larger(next[0], next[1]), larger(next[2], next[3]));
      q[step.pair] += 0.1 * (step.reward + 0.95 * best - q[step.pair]);
    };
    for (std::int64_t episode = 0; episode < episodes; ++episode) {
      int length = 0;
      for (int state = start; state != goal; ++length) {
        const int pair = 4 * state + baseline::epsilon_greedy<4>(&q[4 * state], 0.1, random);
        state = moves[pair];
        const Step step{pair, state, state == goal ? 1.0 : 0.0};
        update(step);
        if (!tried[pair]) {
          tried[pair] = true;
          model[known++] = step;
        }
        for (int i = 0; i < planning_steps; ++i) update(model[random.below(known)]);
      }
      lengths.add(episode / lengths.width, length);
      steps += length;
    }
  }
  baseline::finish({&lengths}, runs, steps, lengths.total() / static_cast<double>(runs * episodes));
}

}  // namespace

int main(int count, char** arguments) {
  if (count != 4) return 2;
  experiment(std::stoi(arguments[1]), std::stoll(arguments[2]), std::stoll(arguments[3]));
}
