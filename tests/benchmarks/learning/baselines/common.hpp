// What a hand-written experiment needs. Nothing here comes from rlhost.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <vector>

namespace baseline {

/// xoshiro256+
class Generator {
 public:
  explicit Generator(std::uint64_t seed) {
    for (std::uint64_t& word : s_) {
      seed = (seed ^ (seed >> 29)) * 0x9e3779b97f4a7c15U + 0x632be59bd9b4e019U;
      word = seed ^ (seed >> 32);
    }
    for (int warm = 0; warm < 8; ++warm) next();
  }

  std::uint64_t next() {
    const std::uint64_t result = s_[0] + s_[3];
    const std::uint64_t t = s_[1] << 17;
    s_[2] ^= s_[0];
    s_[3] ^= s_[1];
    s_[1] ^= s_[2];
    s_[0] ^= s_[3];
    s_[2] ^= t;
    s_[3] = std::rotl(s_[3], 45);
    return result;
  }
  double uniform() {
    return static_cast<double>(static_cast<std::int64_t>(next() >> 11)) * 0x1p-53;
  }
  int below(int count) { return static_cast<int>(((next() >> 32) * count) >> 32); }

 private:
  std::array<std::uint64_t, 4> s_{};
};

/// Normal draws by the ziggurat method, with an integer test on the fast path.
class Ziggurat {
 public:
  Ziggurat() {
    const auto density = [](double x) { return std::exp(-x * x / 2); };
    std::array<double, 257> edge{area / density(tail), tail};
    for (int i = 2; i < 256; ++i)
      edge[i] = std::sqrt(-2 * std::log(area / edge[i - 1] + density(edge[i - 1])));
    for (int i = 0; i < 256; ++i) {
      scale_[i] = edge[i] * 0x1p-53;
      inner_[i] = static_cast<std::int64_t>(edge[i + 1] / edge[i] * 0x1p53);
      height_[i] = density(edge[i]);
    }
    height_[256] = 1;
  }

  double operator()(Generator& random) const {
    while (true) {
      const std::uint64_t word = random.next();
      const std::uint64_t layer = (word >> 2) & 255;
      const std::int64_t across = static_cast<std::int64_t>(word) >> 10;
      const double x = static_cast<double>(across) * scale_[layer];
      if (std::abs(across) < inner_[layer]) [[likely]]
        return x;
      if (layer == 0) {
        while (true) {
          const double beyond = -std::log(1 - random.uniform()) / tail;
          if (-2 * std::log(1 - random.uniform()) > beyond * beyond)
            return std::copysign(tail + beyond, x);
        }
      }
      if (height_[layer] + random.uniform() * (height_[layer + 1] - height_[layer]) <
          std::exp(-x * x / 2))
        return x;
    }
  }

 private:
  static constexpr double tail = 3.6541528853610088;
  static constexpr double area = 0.004928673233974658;
  std::array<double, 256> scale_{};
  std::array<std::int64_t, 256> inner_{};
  std::array<double, 257> height_{};
};

/// ε-greedy with random ties, from one random word. The scan is kept as branches, which the
/// processor predicts and runs ahead of: up to twice as fast as the branch-free forms.
template <int Actions>
int epsilon_greedy(const double* q, double epsilon, Generator& random) {
  const std::uint64_t word = random.next();
  const std::uint64_t pick = (word >> 8) & 0xffffff;
  if ((word >> 32) < static_cast<std::uint64_t>(epsilon * 0x1p32))
    return static_cast<int>((pick * Actions) >> 24);
  double best = q[0];
  int chosen = 0;
  bool tied = false;
  for (int a = 1; a < Actions; ++a) {
    if (q[a] >= best) {
      asm volatile("");
      tied = q[a] == best;
      best = q[a];
      chosen = a;
    }
  }
  if (!tied) [[likely]]
    return chosen;
  if constexpr (Actions > 64) {
    std::array<int, Actions> ties;
    std::uint64_t found = 0;
    for (int a = 0; a < Actions; ++a) {
      ties[found] = a;
      found += q[a] == best ? 1 : 0;
    }
    return ties[(pick * found) >> 24];
  } else {
    std::uint64_t ties = 0;
    for (int a = 0; a < Actions; ++a) ties |= static_cast<std::uint64_t>(q[a] == best) << a;
    for (std::uint64_t skip = (pick * std::popcount(ties)) >> 24; skip > 0; --skip)
      ties &= ties - 1;
    return std::countr_zero(ties);
  }
}

/// In several chains without branches, which the compiler turns into vectors for a long row.
template <int Actions>
double largest(const double* q) {
  constexpr int chains = Actions < 16 ? 2 : 8;
  std::array<double, chains> best;
  std::copy_n(q + Actions - chains, chains, best.begin());
  for (int a = 0; a + chains < Actions; a += chains) {
    for (int c = 0; c < chains; ++c) best[c] = q[a + c] > best[c] ? q[a + c] : best[c];
  }
  for (int half = chains / 2; half > 0; half /= 2) {
    for (int c = 0; c < half; ++c) best[c] = best[c + half] > best[c] ? best[c + half] : best[c];
  }
  return best[0];
}

/// The mean and deviation over runs at up to 10,000 points.
class Curve {
 public:
  explicit Curve(std::int64_t length)
      : width((length + 9999) / 10000), sums_((length + width - 1) / width) {}

  [[nodiscard]] std::int64_t points() const { return std::ssize(sums_); }
  /// Takes one run's total over a bin.
  void add(std::int64_t point, double total) {
    sums_[point][0] += total;
    sums_[point][1] += total * total;
  }
  [[nodiscard]] double total() const {
    double sum = 0;
    for (const auto& point : sums_) sum += point[0];
    return sum;
  }
  void write(std::FILE* file, double runs) const {
    for (const auto& [sum, squares] : sums_) {
      const double scale = runs * static_cast<double>(width);
      std::fprintf(file, "%.9g,%.9g\n", sum / scale,
                   std::sqrt(std::max(0.0, runs * squares - sum * sum)) / scale);
    }
  }

  std::int64_t width;

 private:
  std::vector<std::array<double, 2>> sums_;
};

/// Writes the curves to curves.csv, and prints what the benchmark reads: the steps, and the mean
/// return or reward, which it checks against rlhost's.
inline void finish(const std::vector<const Curve*>& curves, std::int64_t runs, std::int64_t steps,
                   double mean) {
  if (std::FILE* file = std::fopen("curves.csv", "w")) {
    for (const Curve* curve : curves) curve->write(file, static_cast<double>(runs));
    std::fclose(file);
  }
  std::printf("{\"steps\": %lld, \"mean\": %.9g}\n", static_cast<long long>(steps), mean);
}

}  // namespace baseline
