// Arithmetic that is bit-identical on every processor, for one number or a vector of lanes.
//
// Code templated on `Real` or `Word` works for both: the functions here are the scalar forms, and
// rlhost/simd.hpp overloads them for vectors.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>

// GCC optimises an always_inline function before it inlines it, so a kernel's body would be
// optimised once per level of nesting. With these passes off, only the outermost caller runs them.
#if defined(__OPTIMIZE__) && !defined(__clang__)
#define RLHOST_SKIP_EARLY_PASSES                                                      \
  __attribute__((optimize("no-tree-vrp", "no-tree-fre", "no-tree-pta", "no-tree-ccp", \
                          "no-tree-dse", "no-tree-sra", "no-thread-jumps", "no-ipa-modref")))
#else
#define RLHOST_SKIP_EARLY_PASSES
#endif

/// Forces inlining. Vector code is fast only when it is inlined into a vector kernel.
#define RLHOST_INLINE [[gnu::always_inline]] RLHOST_SKIP_EARLY_PASSES inline
/// RLHOST_INLINE for a lambda.
#define RLHOST_LAMBDA __attribute__((always_inline)) RLHOST_SKIP_EARLY_PASSES

namespace rlhost {

inline constexpr double infinity = std::numeric_limits<double>::infinity();

constexpr bool any(bool mask) { return mask; }
constexpr double select(bool mask, double if_true, double if_false) {
  return mask ? if_true : if_false;
}
constexpr std::int64_t select(bool mask, std::int64_t if_true, std::int64_t if_false) {
  return mask ? if_true : if_false;
}
constexpr double max(double a, double b) { return a > b ? a : b; }
constexpr double min(double a, double b) { return a < b ? a : b; }
inline double abs(double x) { return std::fabs(x); }
inline double sqrt(double x) { return std::sqrt(x); }
/// count + 1 where the mask is set.
constexpr std::int64_t count_if(bool mask, std::int64_t count) { return count + (mask ? 1 : 0); }
constexpr bool has(std::int64_t flags, std::int64_t mask) { return (flags & mask) != 0; }

constexpr std::uint64_t bits_of(double x) { return std::bit_cast<std::uint64_t>(x); }
constexpr double real_from_bits(std::uint64_t bits) { return std::bit_cast<double>(bits); }
constexpr std::uint64_t as_word(std::int64_t index) { return static_cast<std::uint64_t>(index); }
constexpr std::int64_t as_index(std::uint64_t word) { return static_cast<std::int64_t>(word); }
template <int Bits>
constexpr std::uint64_t shift_left(std::uint64_t word) {
  return word << Bits;
}
template <int Bits>
constexpr std::uint64_t shift_right(std::uint64_t word) {
  return word >> Bits;
}
template <int Bits>
constexpr std::uint64_t rotate_left(std::uint64_t word) {
  return std::rotl(word, Bits);
}
/// The product of two numbers' low 32 bits.
constexpr std::uint64_t multiply_low(std::uint64_t a, std::uint64_t b) {
  return (a & 0xffffffffU) * (b & 0xffffffffU);
}

namespace detail {
// ln 2, split so that an integer times the first part is exact.
inline constexpr double ln2_high = 0x1.62e42feep-1;
inline constexpr double ln2_low = 0x1.a39ef35793c76p-33;
}  // namespace detail

/// The error is at most 2 ulp. The result is 0 below -708 and infinite above 709.
template <class Real>
RLHOST_INLINE constexpr Real exp(const Real& x) {
  // Adding this constant leaves the nearest integer in the low bits.
  constexpr double rounding_constant = 0x1.8p52;
  const Real shifted = x * std::numbers::log2e + rounding_constant;
  const Real k = shifted - rounding_constant;
  const Real r = (x - k * detail::ln2_high) - k * detail::ln2_low;
  // The Taylor series to r^13 is evaluated in short independent dependency chains.
  const Real r2 = r * r;
  const Real r4 = r2 * r2;
  const Real low = (1.0 / 2 + r * (1.0 / 6)) + r2 * (1.0 / 24 + r * (1.0 / 120));
  const Real middle = (1.0 / 720 + r * (1.0 / 5040)) + r2 * (1.0 / 40320 + r * (1.0 / 362880));
  const Real high =
      (1.0 / 3628800 + r * (1.0 / 39916800)) + r2 * (1.0 / 479001600 + r * (1.0 / 6227020800));
  const Real series = 1.0 + (r + r2 * (low + r4 * (middle + r4 * high)));
  const Real scale = real_from_bits(shift_left<52>(bits_of(shifted) + 1023));
  return select(x < -708.0, 0.0, select(x > 709.0, infinity, series * scale));
}

/// The error is at most 2 ulp. `x` must be a positive normal number.
template <class Real>
RLHOST_INLINE constexpr Real log(const Real& x) {
  // x = 2^k m with m near 1, and ln m = 2 artanh((m - 1) / (m + 1)).
  constexpr std::uint64_t lowest_m = bits_of(std::numbers::sqrt2 / 2);
  const auto shifted = bits_of(x) + (bits_of(1.0) - lowest_m);
  const Real k = real_from_bits(shift_right<52>(shifted) | bits_of(0x1p52)) - (0x1p52 + 1023);
  const Real m = real_from_bits((shifted & 0xfffffffffffffU) + lowest_m);
  const Real s = (m - 1.0) / (m + 1.0);
  const Real z = s * s;
  const Real z2 = z * z;
  const Real z4 = z2 * z2;
  const Real low = (1.0 / 3 + z * (1.0 / 5)) + z2 * (1.0 / 7 + z * (1.0 / 9));
  const Real middle = (1.0 / 11 + z * (1.0 / 13)) + z2 * (1.0 / 15 + z * (1.0 / 17));
  const Real series = z * (low + z4 * (middle + z4 * (1.0 / 19 + z * (1.0 / 21))));
  return k * detail::ln2_high + (2.0 * s + (2.0 * s * series + k * detail::ln2_low));
}

/// cos(πx), within 1e-15 for |x| below 2^51. The sine is cos_pi(x - 0.5).
template <class Real>
RLHOST_INLINE constexpr Real cos_pi(const Real& x) {
  constexpr double rounding_constant = 0x1.8p53;  // Adding it rounds to the nearest even integer.
  const Real r = x - ((x + rounding_constant) - rounding_constant);
  // cos πr = sin y, by the Taylor series to y^21.
  const Real y = std::numbers::pi * (0.5 - max(r, 0.0 - r));
  const Real z = y * y;
  const Real z2 = z * z;
  const Real z4 = z2 * z2;
  const Real low = (1.0 / 6 - z * (1.0 / 120)) + z2 * (1.0 / 5040 - z * (1.0 / 362880));
  const Real middle = (1.0 / 39916800 - z * (1.0 / 6227020800)) +
                      z2 * (1.0 / 1307674368000 - z * (1.0 / 355687428096000));
  const Real high = 1.0 / 121645100408832000.0 - z * (1.0 / 51090942171709440000.0);
  return y - y * z * (low + z4 * (middle + z4 * high));
}

}  // namespace rlhost
