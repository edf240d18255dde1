// Random streams and samplers. The standard library's distributions differ between vendors, whereas
// these are portable.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include <rlhost/math.hpp>

namespace rlhost {

/// The SplitMix64 finaliser: a bijection that turns related keys into unrelated ones.
constexpr std::uint64_t mix(std::uint64_t key) {
  key += 0x9e3779b97f4a7c15U;
  key = (key ^ (key >> 30)) * 0xbf58476d1ce4e5b9U;
  key = (key ^ (key >> 27)) * 0x94d049bb133111ebU;
  return key ^ (key >> 31);
}

/// Maps random bits to [0, 1), using the high ones.
template <class Word>
RLHOST_INLINE auto uniform_from(const Word& bits) {
  return real_from_bits(shift_right<12>(bits) | bits_of(1.0)) - 1.0;
}

/// Maps the low 32 random bits to 0 .. count - 1, with a bias below count / 2^32.
template <class Word, class Index>
RLHOST_INLINE auto index_from(const Word& bits, const Index& count) {
  return as_index(shift_right<32>(multiply_low(bits, as_word(count))));
}

namespace detail {

/// One step of xoroshiro128++ (Blackman and Vigna, 2021).
template <class Word>
RLHOST_INLINE Word xoroshiro(Word& a, Word& b) {
  const Word bits = rotate_left<17>(a + b) + a;
  const Word a_xor_b = a ^ b;
  a = rotate_left<49>(a) ^ a_xor_b ^ shift_left<21>(a_xor_b);
  b = rotate_left<28>(a_xor_b);
  return bits;
}

constexpr double compute_gaussian(double x) { return exp(-0.5 * x * x); }

/// Layers of equal area under the Gaussian density (Marsaglia and Tsang, 2000). There are many
/// layers, because a whole vector of lanes takes the slow path when one of its points falls near an
/// edge.
struct Ziggurat {
  static constexpr std::uint64_t layers = 1024;
  static constexpr double tail_start = 4.038849846109504;
  static constexpr double area = 0.001226324646353088;

  std::array<double, layers + 1> width{area / compute_gaussian(tail_start), tail_start};
  std::array<double, layers + 1> height{0, compute_gaussian(tail_start)};

  Ziggurat() {
    for (std::size_t i = 2; i < layers; ++i) {
      height[i] = height[i - 1] + area / width[i - 1];
      width[i] = sqrt(-2 * log(height[i]));
    }
    height[layers] = 1;
  }
};
inline const Ziggurat ziggurat;

/// Returns a uniform point in a layer. It is a valid normal sample if it lies under the layer
/// above.
template <class Word, class Real>
RLHOST_INLINE Real ziggurat_point(const Word& bits, const Real& width) {
  return (2.0 * uniform_from(bits) - 1.0) * width;
}

}  // namespace detail

/// The random stream of one run.
struct Random {
  std::uint64_t a, b;

  static constexpr Random seeded(std::uint64_t seed) { return {mix(seed), mix(mix(seed))}; }

  std::uint64_t bits() { return detail::xoroshiro(a, b); }
  /// Returns a sample in [0, 1).
  double uniform() { return uniform_from(bits()); }
  double uniform(double low, double high) { return low + (high - low) * uniform(); }
  bool bernoulli(double probability) { return uniform() < probability; }

  /// Returns a uniform integer in 0 .. count - 1.
  template <class Integer>
  Integer below(Integer count) {
    __extension__ using Wide = unsigned __int128;
    return static_cast<Integer>((static_cast<Wide>(bits()) * static_cast<Wide>(count)) >> 64);
  }

  /// Samples an index from `probabilities`, which must sum to 1. It never returns an index of
  /// probability 0.
  int categorical(std::span<const double> probabilities) {
    double remaining = uniform();
    int chosen = 0;
    for (std::size_t i = 0; i < probabilities.size() && remaining >= 0; ++i) {
      if (probabilities[i] > 0) chosen = static_cast<int>(i);
      remaining -= probabilities[i];
    }
    return chosen;
  }

  /// The mean is 1.
  double exponential() { return -log(1 - uniform()); }

  double normal() {
    const std::uint64_t word = bits();
    const std::uint64_t layer = word % detail::Ziggurat::layers;
    const double x = detail::ziggurat_point(word, detail::ziggurat.width[layer]);
    return abs(x) < detail::ziggurat.width[layer + 1] ? x : normal_at_edge(layer, x);
  }
  double normal(double mean, double deviation) { return mean + deviation * normal(); }

  /// The slow path of `normal`, taken by 1 draw in 230, whose point may lie above the density.
  [[gnu::noinline]] double normal_at_edge(std::uint64_t layer, double x) {
    if (layer == 0) {
      constexpr double start = detail::Ziggurat::tail_start;
      double excess = exponential() / start;
      while (2 * exponential() <= excess * excess) excess = exponential() / start;
      return x < 0 ? -start - excess : start + excess;
    }
    const double height =
        uniform(detail::ziggurat.height[layer], detail::ziggurat.height[layer + 1]);
    return height < detail::compute_gaussian(x) ? x : normal();
  }

  /// The scale is 1 (Marsaglia and Tsang, 2000).
  double gamma(double shape) {
    if (shape < 1) {
      const double boosted = gamma(shape + 1);
      return boosted * exp(-exponential() / shape);
    }
    const double d = shape - 1.0 / 3;
    const double c = 1 / sqrt(9 * d);
    while (true) {
      const double x = normal();
      const double root = 1 + c * x;
      if (root <= 0) continue;
      const double v = root * root * root;
      const double u = 1 - uniform();
      if (u < 1 - 0.0331 * x * x * x * x || log(u) < x * x / 2 + d * (1 - v + log(v))) return d * v;
    }
  }

  double beta(double alpha, double beta_shape) {
    const double x = gamma(alpha);
    return x / (x + gamma(beta_shape));
  }

  /// The running time is proportional to `rate`.
  std::int64_t poisson(double rate) {
    constexpr double max_rate = 500;  // Keeps exp(-rate) a normal number.
    std::int64_t count = 0;
    while (rate > max_rate) {
      count += poisson(max_rate);
      rate -= max_rate;
    }
    const double threshold = exp(-rate);
    double product = uniform();
    for (; product > threshold; ++count) product *= uniform();
    return count;
  }

  /// The running time is proportional to `trials`.
  std::int64_t binomial(std::int64_t trials, double probability) {
    std::int64_t successes = 0;
    for (std::int64_t i = 0; i < trials; ++i)
      successes = count_if(bernoulli(probability), successes);
    return successes;
  }
};

}  // namespace rlhost
