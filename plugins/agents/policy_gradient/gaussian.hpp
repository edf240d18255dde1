// A policy over real actions (Sutton and Barto, section 13.7). Each coordinate is drawn as
//
//   u = μ + σ ξ, with ξ standard normal, μ = h₀ and σ = σ₀ exp h₁
//
// in units that put its bounds at ±1, and is clipped to them only for the environment. The scores
// are those of the natural gradient: ∂ ln π / ∂h over its Fisher information, 1 / σ² or 2. The
// book's plain score for μ, ξ / σ, grows without bound as the policy becomes sure.
//
//   for h₀:  σ ξ      for h₁:  (ξ² − 1) / 2
#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include <rlhost/random.hpp>
#include <rlhost/task.hpp>

namespace policy_gradient {

class Gaussian {
 public:
  static constexpr bool discrete = false;

  static int outputs(const rlhost::Spaces& spaces) {
    return 2 * static_cast<int>(spaces.real_action().size());
  }

  Gaussian() = default;
  Gaussian(std::span<const rlhost_interval> bounds, double initial_deviation)
      : initial_deviation_(initial_deviation) {
    for (const auto& [name, low, high] : bounds) {
      const bool bounded = std::isfinite(high - low);
      axes_.push_back({low, high, bounded ? low / 2 + high / 2 : std::clamp(0.0, low, high),
                       bounded ? (high - low) / 2 : 1});
    }
  }

  /// Draws an action, and turns h into its scores.
  RLHOST_INLINE void draw(std::span<double> h, rlhost::Random& random, std::span<double> action) {
    for (std::size_t i = 0; i < action.size(); ++i) {
      ran_away_ |= h[2 * i + 1] > runaway;
      const double sigma = initial_deviation_ * rlhost::exp(rlhost::min(h[2 * i + 1], runaway));
      const double xi = random.normal();
      action[i] = axes_[i].clipped(h[2 * i] + sigma * xi);
      h[2 * i] = sigma * xi;
      h[2 * i + 1] = (xi * xi - 1) / 2;
    }
  }

  void mean(std::span<const double> h, std::span<double> action) const {
    for (std::size_t i = 0; i < action.size(); ++i) action[i] = axes_[i].clipped(h[2 * i]);
  }

  /// Whether a deviation has grown beyond all use.
  [[nodiscard]] bool ran_away() const { return ran_away_; }

 private:
  static constexpr double runaway = 30;

  struct Axis {
    double low, high, centre, unit;

    [[nodiscard]] double clipped(double u) const {
      return rlhost::min(rlhost::max(centre + unit * u, low), high);
    }
  };

  std::vector<Axis> axes_;
  double initial_deviation_ = 1;
  bool ran_away_ = false;
};

}  // namespace policy_gradient
