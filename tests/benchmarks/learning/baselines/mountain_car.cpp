// True online SARSA(λ) on mountain car, with 8 tilings of 8 by 8 tiles, λ = 0.9, α = 0.5 / 8, ε = 0
// and episodes of at most 200 steps.
// Usage: baseline_mountain_car listed|deferred RUNS EPISODES
//
// `listed` is the usual program: each step walks a list of the traces that have not faded.
// `deferred` keeps z = scale × y and w = u + owed × y, and so touches only the active tiles.
#include <string>

#include "valley.hpp"

namespace {

using namespace baseline::valley;
using Pair = double __attribute__((vector_size(16)));

constexpr int actions = 3, step_limit = 200;
constexpr int cells = features * actions;
constexpr double lambda = 0.9, alpha = 0.5 / tilings;

/// It drops traces early, at 1e-4 of α, in its own favour.
struct Listed {
  std::array<double, cells> w{}, z{};
  std::array<int, cells + 1> live{};
  int count = 0;

  [[nodiscard]] Pair dot(const Tiles& x, int a) const { return Pair{sum(&w[a], x), sum(&z[a], x)}; }

  /// z ← λ z + to_trace x, and then w ← w + along z + to_weights x.
  void update(const Tiles& x, int a, double to_weights, double to_trace, double along) {
    for (const int tile : x) {
      live[count] = tile + a;
      count += z[tile + a] == 0 ? 1 : 0;
      z[tile + a] += to_trace / lambda;
      w[tile + a] += to_weights;
    }
    int kept = 0;
    for (int k = 0; k < count; ++k) {
      const int i = live[k];
      w[i] += along * (z[i] *= lambda);
      if (std::abs(z[i]) < 1e-4 * alpha) [[unlikely]] {
        z[i] = 0;
      } else {
        live[kept++] = i;
      }
    }
    count = kept;
  }

  void end_episode() {
    for (; count > 0; --count) z[live[count - 1]] = 0;
  }
};

/// Episodes are short enough to settle only when they end.
struct Deferred {
  std::array<Pair, cells> uy{};
  std::array<int, cells + 1> live{};
  int count = 0;
  double scale = 1, inverse = 1, owed = 0;

  [[nodiscard]] Pair dot(const Tiles& x, int a) const {
    const Pair total = sum(&uy[a], x);
    return Pair{total[0] + owed * total[1], scale * total[1]};
  }

  void update(const Tiles& x, int a, double to_weights, double to_trace, double along) {
    scale *= lambda;
    inverse *= 1 / lambda;
    const Pair change{to_weights - owed * to_trace * inverse, to_trace * inverse};
    int listed = count;
    for (const int tile : x) {
      live[listed] = tile + a;
      listed += std::bit_cast<std::uint64_t>(uy[tile + a][1]) == 0 ? 1 : 0;
      uy[tile + a] += change;
    }
    count = listed;
    owed += along * scale;
  }

  void end_episode() {
    for (int k = 0; k < count; ++k) uy[live[k]] = Pair{uy[live[k]][0] + owed * uy[live[k]][1], 0};
    count = 0;
    scale = inverse = 1;
    owed = 0;
  }
};

/// Returns the steps that it took.
template <class Weights>
int play_episode(Weights& weights, baseline::Generator& random) {
  Car car(random);
  std::array<double, actions> row{};
  const auto choose = [&](const Tiles& x) {
    for (int a = 0; a < actions; ++a) row[a] = weights.dot(x, a)[0];
    return baseline::epsilon_greedy<actions>(row.data(), 0, random);
  };
  Tiles x = car.tiles<actions>();
  int action = choose(x);
  double old_q = 0;
  int time = 0;
  for (bool arrived = false; !arrived && time < step_limit; ++time) {
    car.drive(0.001 * (action - 1));
    arrived = car.position >= 0.5;
    const Tiles next_x = car.tiles<actions>();
    const int next_action = choose(next_x);
    const double next_q = arrived ? 0 : row[next_action];
    const Pair here = weights.dot(x, action);
    weights.update(x, action, -alpha * (here[0] - old_q), alpha * (1 - lambda * here[1]),
                   -1 + next_q - old_q);
    old_q = next_q;
    x = next_x;
    action = next_action;
  }
  weights.end_episode();
  return time;
}

template <class Weights>
void experiment(std::int64_t runs, std::int64_t episodes) {
  baseline::Curve returns(episodes);
  std::int64_t steps = 0;
  for (std::int64_t run = 0; run < runs; ++run) {
    baseline::Generator random(run);
    Weights weights;
    for (std::int64_t episode = 0; episode < episodes; ++episode) {
      const int length = play_episode(weights, random);
      returns.add(episode / returns.width, -length);
      steps += length;
    }
  }
  baseline::finish({&returns}, runs, steps, returns.total() / static_cast<double>(runs * episodes));
}

}  // namespace

int main(int count, char** arguments) {
  if (count != 4) return 2;
  const auto run =
      std::string(arguments[1]) == "listed" ? experiment<Listed> : experiment<Deferred>;
  run(std::stoll(arguments[2]), std::stoll(arguments[3]));
}
