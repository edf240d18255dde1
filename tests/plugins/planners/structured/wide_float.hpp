// Floating point with a 128-bit significand and a 32-bit exponent. The stationary probabilities of
// a chain of 30,000 states can differ by 10^25000, which is outside the range of __float128.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>

namespace planner_tests::structured {

/// Results are truncated. The error of a product or quotient is below 2^-123 of the result, and
/// that of a sum is below 2^-126 of the sum of the operands' magnitudes. There is no infinity.
class WideFloat {
 public:
  WideFloat() = default;

  /// Exact, for a finite `value`.
  WideFloat(double value) {  // NOLINT(google-explicit-constructor)
    int exponent = 0;
    const double fraction = std::frexp(std::abs(value), &exponent);
    *this = {Bits{static_cast<std::uint64_t>(fraction * 0x1p64)} << 64, exponent, value < 0};
  }

  /// Truncates to 64 bits, and overflows to infinity.
  [[nodiscard]] long double to_long_double() const {
    const long double magnitude = std::ldexp(static_cast<long double>(high_), exponent_ - 64);
    return is_negative_ ? -magnitude : magnitude;
  }

  [[nodiscard]] bool is_zero() const { return high_ == 0; }

  friend WideFloat abs(WideFloat x) {
    x.is_negative_ = false;
    return x;
  }

  friend WideFloat operator-(WideFloat x) {
    x.is_negative_ = !x.is_negative_;
    return x;
  }

  friend WideFloat operator+(const WideFloat& x, const WideFloat& y) {
    if (x.is_zero()) return y;
    if (y.is_zero()) return x;
    const bool is_x_larger =
        x.exponent_ != y.exponent_ ? x.exponent_ > y.exponent_ : x.get_bits() >= y.get_bits();
    const WideFloat& larger = is_x_larger ? x : y;
    const WideFloat& smaller = is_x_larger ? y : x;
    const int shift = larger.exponent_ - smaller.exponent_;
    if (shift >= 128) return larger;
    const Bits aligned = smaller.get_bits() >> shift;
    if (x.is_negative_ != y.is_negative_) {
      return normalise(larger.get_bits() - aligned, larger.exponent_, larger.is_negative_);
    }
    const Bits sum = larger.get_bits() + aligned;
    if (sum >= aligned) return {sum, larger.exponent_, larger.is_negative_};
    return {sum >> 1 | Bits{1} << 127, larger.exponent_ + 1, larger.is_negative_};
  }

  friend WideFloat operator*(const WideFloat& x, const WideFloat& y) {
    const Bits product =
        Bits{x.high_} * y.high_ + (Bits{x.high_} * y.low_ >> 64) + (Bits{x.low_} * y.high_ >> 64);
    return normalise(product, x.exponent_ + y.exponent_, x.is_negative_ != y.is_negative_);
  }

  /// `y` is not zero.
  friend WideFloat operator/(const WideFloat& x, const WideFloat& y) {
    const WideFloat one{Bits{1} << 127, 1, false};
    // Two Newton steps take the reciprocal from 52 correct bits to the full precision.
    WideFloat reciprocal = 0x1p64 / static_cast<double>(y.high_);
    reciprocal.exponent_ -= y.exponent_;
    reciprocal.is_negative_ = y.is_negative_;
    for (int step = 0; step < 2; ++step) reciprocal += reciprocal * (one - y * reciprocal);
    return x * reciprocal;
  }

  friend WideFloat operator-(const WideFloat& x, const WideFloat& y) { return x + -y; }
  WideFloat& operator+=(const WideFloat& other) { return *this = *this + other; }

  friend bool operator<(const WideFloat& x, const WideFloat& y) {
    const WideFloat difference = x - y;
    return difference.is_negative_ && !difference.is_zero();
  }
  friend bool operator>(const WideFloat& x, const WideFloat& y) { return y < x; }

 private:
  __extension__ using Bits = unsigned __int128;

  /// The magnitude is bits * 2^(exponent - 128). The top bit is set unless `bits` is 0.
  WideFloat(Bits bits, int exponent, bool is_negative)
      : high_(static_cast<std::uint64_t>(bits >> 64)),
        low_(static_cast<std::uint64_t>(bits)),
        exponent_(exponent),
        is_negative_(is_negative) {}

  static WideFloat normalise(Bits bits, int exponent, bool is_negative) {
    if (bits == 0) return {};
    const auto high = static_cast<std::uint64_t>(bits >> 64);
    const int shift = high != 0 ? std::countl_zero(high)
                                : 64 + std::countl_zero(static_cast<std::uint64_t>(bits));
    return {bits << shift, exponent - shift, is_negative};
  }

  [[nodiscard]] Bits get_bits() const { return Bits{high_} << 64 | low_; }

  std::uint64_t high_ = 0, low_ = 0;
  std::int32_t exponent_ = 0;
  bool is_negative_ = false;
};

}  // namespace planner_tests::structured
