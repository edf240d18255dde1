// Actor-critic with a Gaussian policy on the continuous mountain car, with 8 tilings of 8 by 8
// tiles, λ = 0.9, step sizes of 0.1 / 8 and 0.01 / 8, and episodes of at most 999 steps.
// Usage: baseline_throttle RUNS EPISODES
//
// The value, the mean and the log deviation share a vector. Traces are kept as z = scale × y and
// w = u + owed × y, so that a step touches only the active tiles.
#include <string>

#include "valley.hpp"

namespace {

using namespace baseline::valley;
using Outputs = double __attribute__((vector_size(32)));

constexpr int step_limit = 999;
constexpr double lambda = 0.9;
constexpr Outputs step_sizes{0.1 / tilings, 0.01 / tilings, 0.01 / tilings, 0};

struct Weights {
  std::array<Outputs, features> u{}, y{};
  Outputs owed{};
  double scale = 1, inverse = 1;

  [[nodiscard]] Outputs outputs(const Tiles& x) const {
    return sum(u.data(), x) + owed * sum(y.data(), x);
  }

  void update(const Tiles& x, Outputs slopes, double delta) {
    scale *= lambda;
    inverse *= 1 / lambda;
    const Outputs added = slopes * inverse;
    const Outputs repaid = owed * added;
    for (const int tile : x) {
      u[tile] -= repaid;
      y[tile] += added;
    }
    owed += step_sizes * (delta * scale);
    if (scale < 0x1p-24) settle(scale);
  }

  /// There are so few features that a pass over all beats keeping a list.
  void settle(double kept) {
    for (int i = 0; i < features; ++i) {
      u[i] += owed * y[i];
      y[i] *= kept;
    }
    owed = Outputs{};
    scale = inverse = 1;
  }
};

/// Returns the return, and counts the steps.
double play_episode(Weights& weights, baseline::Generator& random, std::int64_t& steps) {
  static const baseline::Ziggurat normal;
  Car car(random);
  Tiles x = car.tiles();
  Outputs here = weights.outputs(x);
  double total = 0;
  bool arrived = false;
  for (int time = 0; !arrived && time < step_limit; ++time, ++steps) {
    const double xi = normal(random);
    const double noise = std::exp(here[2]) * xi;
    const double throttle = std::clamp(here[1] + noise, -1.0, 1.0);
    car.drive(0.0015 * throttle);
    arrived = car.position >= 0.45 && car.velocity >= 0;
    const double reward = (arrived ? 100 : 0) - 0.1 * throttle * throttle;
    const Tiles next_x = car.tiles();
    const double delta = reward + (arrived ? 0 : weights.outputs(next_x)[0]) - here[0];
    weights.update(x, Outputs{1, noise, (xi * xi - 1) / 2, 0}, delta);
    x = next_x;
    here = weights.outputs(x);
    total += reward;
  }
  weights.settle(0);
  return total;
}

}  // namespace

int main(int count, char** arguments) {
  if (count != 3) return 2;
  const std::int64_t runs = std::stoll(arguments[1]);
  const std::int64_t episodes = std::stoll(arguments[2]);
  baseline::Curve returns(episodes);
  std::int64_t steps = 0;
  for (std::int64_t run = 0; run < runs; ++run) {
    baseline::Generator random(run);
    Weights weights;
    for (std::int64_t episode = 0; episode < episodes; ++episode)
      returns.add(episode / returns.width, play_episode(weights, random, steps));
  }
  baseline::finish({&returns}, runs, steps, returns.total() / static_cast<double>(runs * episodes));
}
