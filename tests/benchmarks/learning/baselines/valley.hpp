// The mountain cars' valley, and 8 tilings of 8 by 8 tiles over it.
#pragma once

#include "common.hpp"

namespace baseline::valley {

constexpr int tilings = 8, tiles = 8;
constexpr int features = (tiles + 1) * (tiles + 1) * tilings;

using Tiles = std::array<int, tilings>;

/// cos 3x within 1e-12 over the valley, by Taylor's series, which is faster than the library.
inline double slope(double x) {
  constexpr auto c = [] {
    std::array<double, 13> terms{1};
    for (int k = 1; k < 13; ++k) terms[k] = terms[k - 1] * -9 / (2 * k * (2 * k - 1));
    return terms;
  }();
  const double z = x * x;
  const double z2 = z * z;
  const double z4 = z2 * z2;
  const auto four = [&](int k) { return (c[k] + z * c[k + 1]) + z2 * (c[k + 2] + z * c[k + 3]); };
  return (four(0) + z4 * four(4)) + z4 * z4 * (four(8) + z4 * c[12]);
}

struct Car {
  double position, velocity = 0;

  explicit Car(Generator& random) : position(-0.6 + 0.2 * random.uniform()) {}

  void drive(double push) {
    velocity = std::clamp(velocity + push - 0.0025 * slope(position), -0.07, 0.07);
    position += velocity;
    if (position <= -1.2) [[unlikely]] {
      position = -1.2;
      velocity = 0;
    }
  }

  /// The active tile of each tiling, times the weights that a tile has.
  template <int Stride = 1>
  [[nodiscard]] Tiles tiles() const {
    constexpr int steps = valley::tiles * tilings;
    const int across = std::min(static_cast<int>((position + 1.2) * (steps / 1.8)), steps - 1);
    const int up = std::min(static_cast<int>((velocity + 0.07) * (steps / 0.14)), steps - 1);
    Tiles found;
    for (int t = 0; t < tilings; ++t) {
      const int tile = ((up + 3 * t % tilings) >> 3) * (valley::tiles + 1) + ((across + t) >> 3);
      found[t] = (tile * tilings + t) * Stride;
    }
    return found;
  }
};

template <class T>
T sum(const T* row, const Tiles& x) {
  return ((row[x[0]] + row[x[1]]) + (row[x[2]] + row[x[3]])) +
         ((row[x[4]] + row[x[5]]) + (row[x[6]] + row[x[7]]));
}

}  // namespace baseline::valley
