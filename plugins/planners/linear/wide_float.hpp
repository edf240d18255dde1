// A non-negative number with the precision of a double and an exponent that cannot overflow. A
// chain that drifts away from its exit reaches it with a probability such as 9^-100000 per attempt.
#pragma once

#include "../core/types.hpp"

namespace planners {

class WideFloat {
 public:
  /// The work of an operation, relative to one on a double.
  static constexpr Index operation_work = 10;

  WideFloat() = default;
  /// The number `value` × 2^`exponent`.
  explicit WideFloat(double value, std::int64_t exponent = 0) {
    int shift = 0;
    mantissa_ = std::frexp(value, &shift);
    exponent_ = value == 0 ? zero_exponent : exponent + shift;
  }

  [[nodiscard]] double to_double() const { return scale(exponent_); }

  friend WideFloat operator+(WideFloat a, WideFloat b) {
    if (a.exponent_ < b.exponent_) std::swap(a, b);
    return WideFloat(a.mantissa_ + b.scale(b.exponent_ - a.exponent_), a.exponent_);
  }
  friend WideFloat operator*(WideFloat a, WideFloat b) {
    return WideFloat(a.mantissa_ * b.mantissa_, a.exponent_ + b.exponent_);
  }
  friend WideFloat operator/(WideFloat a, WideFloat b) {
    return WideFloat(a.mantissa_ / b.mantissa_, a.exponent_ - b.exponent_);
  }
  WideFloat& operator+=(WideFloat other) { return *this = *this + other; }

 private:
  static constexpr std::int64_t zero_exponent = INT64_MIN / 4;

  [[nodiscard]] double scale(std::int64_t exponent) const {
    return std::ldexp(mantissa_, static_cast<int>(std::clamp<std::int64_t>(exponent, -2000, 2000)));
  }

  double mantissa_ = 0;
  std::int64_t exponent_ = zero_exponent;
};

}  // namespace planners
