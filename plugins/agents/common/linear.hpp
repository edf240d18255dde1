// Linear functions of a feature vector: the k-th output is w_k · x.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "features.hpp"

namespace common {

class Linear {
 public:
  Linear() = default;
  /// Every output starts at `initial` in every state.
  Linear(const Features& features, int outputs, double initial, rlhost::Task& task)
      : size_(features.size()), weights_(task.reserve(outputs, size_)) {
    for (int k = 0; k < outputs; ++k) {
      if (features.active() > 0) {
        std::fill_n(&weights_[k * size_], size_, initial / features.active());
      } else {
        weights_[k * size_] = initial;
      }
    }
  }

  [[nodiscard]] RLHOST_INLINE double output(const FeatureVector& x, int k) const {
    if (!x.ones.empty()) return output(x.ones, k);
    const double* w = &weights_[k * size_];
    return sum(size_, [&](std::size_t i) { return w[i] * x.values[i]; });
  }
  template <std::size_t Active>
  [[nodiscard]] RLHOST_INLINE double output(std::span<const std::int32_t, Active> ones,
                                            int k) const {
    const double* w = &weights_[k * size_];
    return sum(ones.size(), [&](std::size_t i) { return w[ones[i]]; });
  }

  /// w_k ← w_k + amount × x
  RLHOST_INLINE void ascend(const FeatureVector& x, int k, double amount) {
    ascend(x.ones, k, amount);
    double* w = &weights_[k * size_];
    for (std::size_t i = 0; i < x.values.size(); ++i) w[i] += amount * x.values[i];
  }
  template <std::size_t Active>
  RLHOST_INLINE void ascend(std::span<const std::int32_t, Active> ones, int k, double amount) {
    double* w = &weights_[k * size_];
    for (const std::int32_t i : ones) w[i] += amount;
  }

 private:
  /// In four chains, which the processor works on at once.
  template <class Term>
  RLHOST_INLINE static double sum(std::size_t count, Term term) {
    std::array chain{-0.0, -0.0, -0.0, -0.0};  // Adding to −0 changes nothing, so it costs nothing.
    std::size_t i = 0;
    for (; i + 4 <= count; i += 4) {
      for (std::size_t j = 0; j < 4; ++j) chain[j] += term(i + j);
    }
    for (; i < count; ++i) chain[0] += term(i);
    return (chain[0] + chain[2]) + (chain[1] + chain[3]);
  }

  std::size_t size_ = 0;
  std::vector<double> weights_;
};

}  // namespace common
