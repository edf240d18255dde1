// Helpers that the control problems share.
#pragma once

#include <numbers>
#include <span>
#include <string>

#include <rlhost/description.hpp>
#include <rlhost/math.hpp>

namespace control {

RLHOST_INLINE double cosine(double radians) {
  return rlhost::cos_pi(radians * std::numbers::inv_pi);
}
RLHOST_INLINE double sine(double radians) {
  return rlhost::cos_pi(radians * std::numbers::inv_pi - 0.5);
}

/// Throws Invalid if a coordinate of the `start` parameter lies outside its interval.
inline void check_start(std::span<const double> start, std::span<const rlhost::Interval> bounds) {
  for (std::size_t i = 0; i < start.size(); ++i) {
    const auto& [name, low, high] = bounds[i];
    if (start[i] < low || start[i] > high) {
      throw rlhost::Invalid("start", rlhost::text("the ", name, " must be from ", low, " to ", high,
                                                  ", not ", start[i]));
    }
  }
}

/// Divides low .. high into `cell_count` equal cells, and returns the one nearest to x.
inline int get_cell_index(double x, double low, double high, int cell_count) {
  return static_cast<int>(
      rlhost::min(rlhost::max((x - low) / (high - low) * cell_count, 0), cell_count - 1));
}

/// Rounds to four decimal places for a caption. Adding 0.0 turns -0 into 0.
inline double round_for_display(double x) { return std::round(x * 1e4) / 1e4 + 0.0; }

}  // namespace control
