// Semi-gradient TD(0) on the racetrack, with α = 0.1 and 8 tilings of tiles 4 × 4 × 2 × 2, for the
// optimal policy made ε-greedy. Moves and tiles are worked out once for each state.
// Usage: baseline_racetrack RUNS EPISODES
#include <string>

#include "common.hpp"

namespace {

constexpr int rows = 32;
constexpr int columns = 17;
constexpr int speeds = 5;
constexpr int states = rows * columns * speeds * speeds;
constexpr int actions = 9;
constexpr int coast = 4;  // The action that noise puts in place of any other.
constexpr int crash = -1;
constexpr int finish = -2;
constexpr int tilings = 8;
constexpr int features = tilings * 9 * 6 * 4 * 4;
constexpr double epsilon = 0.1;
constexpr double noise = 0.1;

constexpr int index_of(int row, int column, int up, int right) {
  return ((row * columns + column) * speeds + up) * speeds + right;
}
constexpr int start(int place) { return index_of(rows - 1, 3 + place, 0, 0); }

bool on_track(int row, int column) {
  const int left = row < 1 || row > 28 ? 3 : row < 3 || row > 21 ? 2 : row < 4 || row > 13 ? 1 : 0;
  const int right = row < 6 ? 16 : row == 6 ? 9 : 8;
  return row >= 0 && column >= left && column <= right;
}

int drive(int row, int column, int up, int right) {
  const int n = std::max(up, right);
  for (int k = 1; k <= n; ++k) {
    const int c = column + (2 * k * right + n) / (2 * n);
    if (!on_track(row - (2 * k * up + n) / (2 * n), c)) return crash;
    if (c == columns - 1) return finish;
  }
  return index_of(row - up, column + right, up, right);
}

struct State {
  std::array<std::int16_t, tilings> tiles;
  std::array<std::int16_t, actions> next;
  std::int16_t best;
};

State make_state(int row, int column, int up, int right) {
  State state{};
  for (int a = 0; a < actions; ++a) {
    const int u = std::clamp(up + a / 3 - 1, 0, speeds - 1);
    const int r = std::clamp(right + a % 3 - 1, 0, speeds - 1);
    const bool stalls = u + r == 0 && row != rows - 1;
    state.next[a] = stalls ? drive(row, column, up, right) : drive(row, column, u, r);
  }
  for (int t = 0; t < tilings; ++t) {
    const auto tile = [&](int steps, int shift) { return (steps + t * shift % tilings) / tilings; };
    const int cell = (tile(4 * right, 7) * 4 + tile(4 * up, 5)) * 6 + tile(2 * column, 3);
    state.tiles[t] = (cell * 9 + tile(2 * row, 1)) * tilings + t;
  }
  return state;
}

/// The states on the track, each with its optimal action by value iteration.
std::vector<State> make_track() {
  std::vector<State> track(states);
  std::vector<int> live;
  for (int s = 0; s < states; ++s) {
    const int row = s / (speeds * speeds * columns);
    const int column = s / (speeds * speeds) % columns;
    if (!on_track(row, column) || (s % (speeds * speeds) == 0 && row != rows - 1)) continue;
    track[s] = make_state(row, column, s / speeds % speeds, s % speeds);
    live.push_back(s);
  }
  std::vector<double> values(states + 2);
  double* const v = values.data() + 2;
  for (double change = 1; change > 1e-12;) {
    change = v[crash] = 0;
    for (int place = 0; place < 6; ++place) v[crash] += v[start(place)] / 6;
    for (const int s : live) {
      State& state = track[s];
      state.best = 0;
      for (int a = 1; a < actions; ++a) {
        if (v[state.next[a]] > v[state.next[state.best]] + 1e-9) state.best = a;
      }
      const double value =
          -1 + (1 - noise) * v[state.next[state.best]] + noise * v[state.next[coast]];
      change = std::max(change, std::abs(value - v[s]));
      v[s] = value;
    }
  }
  return track;
}

void experiment(std::int64_t runs, std::int64_t episodes) {
  const std::vector<State> track = make_track();
  baseline::Curve returns(episodes);
  std::vector<double> w(features);
  const auto value = [&](const State& state) {
    const auto at = [&](int t) { return w[state.tiles[t]]; };
    return ((at(0) + at(1)) + (at(2) + at(3))) + ((at(4) + at(5)) + (at(6) + at(7)));
  };
  std::int64_t steps = 0;
  double learned = 0;
  for (std::int64_t run = 0; run < runs; ++run) {
    baseline::Generator random(run);
    std::fill(w.begin(), w.end(), 0.0);
    for (std::int64_t episode = 0; episode < episodes; ++episode) {
      int length = 0;
      for (int s = start(random.below(6)); s != finish; ++length) {
        const State& state = track[s];
        const std::uint64_t word = random.next();
        const auto happens = [](std::uint64_t bits, double p) {
          return (bits & 0xfffff) < p * 0x1p20;
        };
        int action = state.best;
        if (happens(word >> 44, epsilon))
          action = static_cast<int>((((word >> 4) & 0xfffff) * actions) >> 20);
        if (happens(word >> 24, noise)) action = coast;
        s = state.next[action];
        if (s == crash) s = start(random.below(6));
        const double change =
            0.1 / tilings * (-1 + (s == finish ? 0 : value(track[s])) - value(state));
        for (const int tile : state.tiles) w[tile] += change;
      }
      returns.add(episode / returns.width, -length);
      steps += length;
    }
    learned += value(track[start(0)]);
  }
  std::fprintf(stderr, "The first start is worth %g\n", learned / static_cast<double>(runs));
  baseline::finish({&returns}, runs, steps, returns.total() / static_cast<double>(runs * episodes));
}

}  // namespace

int main(int count, char** arguments) {
  if (count != 3) return 2;
  experiment(std::stoll(arguments[1]), std::stoll(arguments[2]));
}
