// The weights of linear outputs, and how they follow a gradient: at once, or through a trace.
#pragma once

#include <span>

#include "../common/linear.hpp"
#include "../common/traced_weights.hpp"

namespace policy_gradient {

class PlainWeights {
 public:
  PlainWeights() = default;
  PlainWeights(const common::Features& features, int outputs, double initial, double /*decay*/,
               rlhost::Task& task)
      : weights_(features, outputs, initial, task) {}

  template <class X>
  [[nodiscard]] RLHOST_INLINE double output(const X& x, int k) const {
    return weights_.output(ones_or_all(x), k);
  }

  /// w_k ← w_k + amount × slope_k × x
  template <class X>
  RLHOST_INLINE void ascend(const X& x, std::span<const double> slopes, double amount) {
    for (int k = 0; k < std::ssize(slopes); ++k)
      weights_.ascend(ones_or_all(x), k, amount * slopes[k]);
  }

  void end_episode() {}

 private:
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): used within the caller's expression.
  static const common::FeatureVector& ones_or_all(const common::FeatureVector& x) { return x; }
  static auto ones_or_all(common::UsualTiles x) {
    return std::span<const std::int32_t, common::usual_tilings>(x.ones, common::usual_tilings);
  }

  common::Linear weights_;
};

class WeightsWithTrace {
 public:
  WeightsWithTrace() = default;
  WeightsWithTrace(const common::Features& features, int outputs, double initial, double decay,
                   rlhost::Task& task)
      : weights_(features, outputs, initial, task), decay_(decay) {}

  template <class X>
  [[nodiscard]] RLHOST_INLINE double output(const X& x, int k) const {
    return weights_.dot(x, k).w;
  }

  /// z_k ← decay × z_k + slope_k × x, and then w ← w + amount × z
  template <class X>
  RLHOST_INLINE void ascend(const X& x, std::span<const double> slopes, double amount) {
    weights_.fade(decay_, faded);
    for (int k = 0; k < std::ssize(slopes); ++k) weights_.add(x, k, {.w = 0, .z = slopes[k]});
    weights_.follow_trace(amount);
  }

  void end_episode() { weights_.clear_trace(); }

 private:
  /// A trace is dropped below this.
  static constexpr double faded = 1e-12;

  common::TracedWeights weights_;
  double decay_ = 0;
};

}  // namespace policy_gradient
