// The scalar and array types that all planners use, and ranges of numbers.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <span>
#include <vector>

#include <rlhost/math.hpp>

namespace planners {

using Index = std::int64_t;
using State = std::int32_t;
using Vector = std::vector<double>;
using Mask = std::vector<std::uint8_t>;

using rlhost::infinity;
inline constexpr double undefined = std::numeric_limits<double>::quiet_NaN();
inline constexpr double epsilon = std::numeric_limits<double>::epsilon();

struct Range {
  double low = infinity, high = -infinity;

  void include(double x) {
    low = std::min(low, x);
    high = std::max(high, x);
  }
  void merge(const Range& other) {
    low = std::min(low, other.low);
    high = std::max(high, other.high);
  }
  [[nodiscard]] double get_magnitude() const { return std::max({0.0, -low, high}); }
  [[nodiscard]] double get_midpoint() const { return low <= high ? (low + high) / 2 : 0; }
  [[nodiscard]] double get_radius() const { return low <= high ? (high - low) / 2 : 0; }
};

template <class Real>
Range compute_range(std::span<const Real> numbers) {
  using Lanes [[gnu::vector_size(16)]] = Real;
  constexpr std::size_t width = sizeof(Lanes) / sizeof(Real);
  Lanes low = Lanes{} + std::numeric_limits<Real>::infinity();
  Lanes high = -low;
  std::size_t i = 0;
  for (; i + width <= numbers.size(); i += width) {
    Lanes some;
    std::memcpy(&some, &numbers[i], sizeof some);
    low = some < low ? some : low;
    high = some > high ? some : high;
  }
  Range range;
  for (std::size_t lane = 0; lane < width; ++lane) range.merge({low[lane], high[lane]});
  for (; i < numbers.size(); ++i) range.include(numbers[i]);
  return range;
}

inline double compute_sup_norm(const Vector& x) { return compute_range<double>(x).get_magnitude(); }

inline bool are_all_finite(const Vector& x) {
  return std::ranges::all_of(x, [](double element) { return std::isfinite(element); });
}

}  // namespace planners
