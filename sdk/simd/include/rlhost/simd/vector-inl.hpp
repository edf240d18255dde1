// A vector of lanes for one instruction set, with the operations of rlhost/math.hpp and of
// ScalarGroup. Highway includes this file once for each target; see dispatch.hpp.
//
// Each vector type has a user-provided copy constructor so that it is passed in memory. Code that
// was compiled for another target and not inlined is then slow but still correct.
#if defined(RLHOST_SIMD_VECTOR_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef RLHOST_SIMD_VECTOR_INL
#undef RLHOST_SIMD_VECTOR_INL
#else
#define RLHOST_SIMD_VECTOR_INL
#endif

#include <hwy/highway.h>

#if HWY_TARGET & RLHOST_SIMD_TARGETS
HWY_BEFORE_NAMESPACE();
namespace rlhost::simd::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

inline constexpr hn::ScalableTag<double> reals;
inline constexpr hn::ScalableTag<std::int64_t> indices;
inline constexpr hn::ScalableTag<std::uint64_t> words;
inline constexpr hn::ScalableTag<std::uint32_t> half_words;

// NOLINTBEGIN(google-explicit-constructor,modernize-use-equals-default)
template <class T>
struct Pack {
  using Raw = hn::Vec<hn::ScalableTag<T>>;
  Raw raw;

  Pack(Raw vector) : raw(vector) {}
  template <class Number>
    requires(std::is_arithmetic_v<Number> && std::is_integral_v<Number> == std::is_integral_v<T>)
  Pack(Number number) : raw(hn::Set(hn::ScalableTag<T>(), static_cast<T>(number))) {}
  Pack(const Pack& other) : raw(other.raw) {}
  Pack& operator=(const Pack& other) = default;
};

struct Mask {
  hn::Mask<hn::ScalableTag<double>> raw;

  Mask(decltype(raw) mask) : raw(mask) {}
  Mask(const Mask& other) : raw(other.raw) {}
  Mask& operator=(const Mask& other) = default;
};
// NOLINTEND(google-explicit-constructor,modernize-use-equals-default)

using Real = Pack<double>;
using Index = Pack<std::int64_t>;
using Word = Pack<std::uint64_t>;

inline Mask operator&&(const Mask& a, const Mask& b) { return hn::And(a.raw, b.raw); }
inline Mask operator||(const Mask& a, const Mask& b) { return hn::Or(a.raw, b.raw); }
inline Mask operator!(const Mask& a) { return hn::Not(a.raw); }
inline bool any(const Mask& a) { return !hn::AllFalse(reals, a.raw); }

inline Real operator+(const Real& a, const Real& b) { return hn::Add(a.raw, b.raw); }
inline Real operator-(const Real& a, const Real& b) { return hn::Sub(a.raw, b.raw); }
inline Real operator*(const Real& a, const Real& b) { return hn::Mul(a.raw, b.raw); }
inline Real operator/(const Real& a, const Real& b) { return hn::Div(a.raw, b.raw); }
inline Mask operator<(const Real& a, const Real& b) { return hn::Lt(a.raw, b.raw); }
inline Mask operator>(const Real& a, const Real& b) { return hn::Gt(a.raw, b.raw); }
inline Mask operator==(const Real& a, const Real& b) { return hn::Eq(a.raw, b.raw); }
inline Mask operator<=(const Real& a, const Real& b) { return hn::Le(a.raw, b.raw); }
inline Mask operator>=(const Real& a, const Real& b) { return hn::Ge(a.raw, b.raw); }
inline Mask operator!=(const Real& a, const Real& b) { return !(a == b); }
inline Real operator-(const Real& a) { return hn::Neg(a.raw); }
inline Real& operator+=(Real& a, const Real& b) { return a = a + b; }
inline Real& operator-=(Real& a, const Real& b) { return a = a - b; }
inline Real& operator*=(Real& a, const Real& b) { return a = a * b; }
inline Real& operator/=(Real& a, const Real& b) { return a = a / b; }
inline Real abs(const Real& a) { return hn::Abs(a.raw); }
inline Real sqrt(const Real& a) { return hn::Sqrt(a.raw); }
inline Real select(const Mask& mask, const Real& if_true, const Real& if_false) {
  return hn::IfThenElse(mask.raw, if_true.raw, if_false.raw);
}
#if HWY_ARCH_X86
inline Real max(const Real& a, const Real& b) { return hn::Max(a.raw, b.raw); }
inline Real min(const Real& a, const Real& b) { return hn::Min(a.raw, b.raw); }
#else  // Other processors' instructions treat NaN and -0 differently from the scalar forms.
inline Real max(const Real& a, const Real& b) { return select(a > b, a, b); }
inline Real min(const Real& a, const Real& b) { return select(a < b, a, b); }
#endif

inline Word operator+(const Word& a, const Word& b) { return hn::Add(a.raw, b.raw); }
inline Word operator^(const Word& a, const Word& b) { return hn::Xor(a.raw, b.raw); }
inline Word operator|(const Word& a, const Word& b) { return hn::Or(a.raw, b.raw); }
inline Word operator&(const Word& a, const Word& b) { return hn::And(a.raw, b.raw); }
inline Word bits_of(const Real& a) { return hn::BitCast(words, a.raw); }
inline Real real_from_bits(const Word& a) { return hn::BitCast(reals, a.raw); }
inline Word as_word(const Index& a) { return hn::BitCast(words, a.raw); }
inline Index as_index(const Word& a) { return hn::BitCast(indices, a.raw); }
template <int Bits>
Word shift_left(const Word& a) {
  return hn::ShiftLeft<Bits>(a.raw);
}
template <int Bits>
Word shift_right(const Word& a) {
  return hn::ShiftRight<Bits>(a.raw);
}
template <int Bits>
Word rotate_left(const Word& a) {
  return hn::RotateRight<64 - Bits>(a.raw);
}
inline Word multiply_low(const Word& a, const Word& b) {
  return hn::MulEven(hn::BitCast(half_words, a.raw), hn::BitCast(half_words, b.raw));
}

inline Index operator+(const Index& a, const Index& b) { return hn::Add(a.raw, b.raw); }
inline Index operator-(const Index& a, const Index& b) { return hn::Sub(a.raw, b.raw); }
inline Mask operator>(const Index& a, const Index& b) {
  return hn::RebindMask(reals, hn::Gt(a.raw, b.raw));
}
inline Mask operator==(const Index& a, const Index& b) {
  return hn::RebindMask(reals, hn::Eq(a.raw, b.raw));
}
inline Mask operator<(const Index& a, const Index& b) { return b > a; }
inline Mask operator<=(const Index& a, const Index& b) { return !(a > b); }
inline Mask operator>=(const Index& a, const Index& b) { return !(b > a); }
inline Mask operator!=(const Index& a, const Index& b) { return !(a == b); }
/// `mask` must not include the sign bit.
inline Mask has(const Index& flags, std::int64_t mask) {
  return Index(hn::And(flags.raw, hn::Set(indices, mask))) > Index(0);
}
inline Index select(const Mask& mask, const Index& if_true, const Index& if_false) {
  return hn::IfThenElse(hn::RebindMask(indices, mask.raw), if_true.raw, if_false.raw);
}
inline Index count_if(const Mask& mask, const Index& count) {
#if HWY_TARGET == HWY_AVX3  // AVX-512 has a masked addition.
  return select(mask, count + 1, count);
#else
  return hn::Sub(count.raw, hn::VecFromMask(indices, hn::RebindMask(indices, mask.raw)));
#endif
}

/// Fills a vector with `Count` numbers, at `offset`, from each of the addresses that are `Step`
/// apart.
template <std::size_t Count, std::size_t Step, class D>
HWY_INLINE hn::Vec<D> load_segments(D d, const double* const* addresses, std::int64_t offset) {
  constexpr std::size_t size = hn::MaxLanes(D());
  if constexpr (size == Count) {
    return hn::LoadU(d, *addresses + offset);
  } else {
    const hn::Half<D> half;
    return hn::Combine(
        d, load_segments<Count, Step>(half, addresses + size / 2 / Count * Step, offset),
        load_segments<Count, Step>(half, addresses, offset));
  }
}

template <class D>
HWY_INLINE void store_each(D /*d*/, hn::Vec<D> value, double* const* addresses) {
  constexpr std::size_t size = hn::MaxLanes(D());
  if constexpr (size == 1) {
    hn::StoreU(value, D(), *addresses);
  } else {
    const hn::Half<D> half;
    store_each(half, hn::LowerHalf(half, value), addresses);
    store_each(half, hn::UpperHalf(half, value), addresses + size / 2);
  }
}

template <class D>
HWY_INLINE double sum_halves(D /*d*/, hn::Vec<D> value) {
  if constexpr (hn::MaxLanes(D()) == 1) {
    return hn::GetLane(value);
  } else {
    const hn::Half<D> half;
    return sum_halves(half, hn::Add(hn::LowerHalf(half, value), hn::UpperHalf(half, value)));
  }
}

/// Adjacent lanes that are processed together. ScalarGroup documents the members.
struct VectorGroup {
  using Real = Pack<double>;
  using Index = Pack<std::int64_t>;
  using Word = Pack<std::uint64_t>;
  using Mask = HWY_NAMESPACE::Mask;
  static constexpr int width = hn::MaxLanes(reals);
  static constexpr bool lone = false;

  std::int64_t first;

  [[nodiscard]] Index lane() const { return Index(hn::Iota(indices, 0)) + Index(first); }

  template <class T>
  Pack<T> load(const T* column) const {
    return hn::LoadU(hn::ScalableTag<T>(), column + first);
  }
  template <class T>
  void store(T* column, const std::type_identity_t<Pack<T>>& value) const {
    hn::StoreU(value.raw, hn::ScalableTag<T>(), column + first);
  }

  template <class T>
  static Pack<T> load_at(const T* address) {
    return hn::LoadU(hn::ScalableTag<T>(), address);
  }
  static void store_at(double* address, const Real& value) {
    hn::StoreU(value.raw, reals, address);
  }

  template <class T>
  struct Split {
    alignas(sizeof(Pack<T>)) std::array<T, width> lanes;

    explicit Split(const Pack<T>& value) {
      hn::Store(value.raw, hn::ScalableTag<T>(), lanes.data());
      // Reloading the lanes from memory is faster than the shuffles that a compiler would choose.
      asm("" : "+m"(lanes));
    }
  };

  static double sum(const Real& value) { return sum_halves(reals, value.raw); }

  static std::uint64_t bits(const Mask& mask) {
    std::array<std::uint8_t, 8> bytes{};
    hn::StoreMaskBits(reals, mask.raw, bytes.data());
    return bytes[0];
  }

  template <class T>
  static Pack<T> gather(const T* base, const Index& offset) {
    return hn::GatherIndex(hn::ScalableTag<T>(), base, offset.raw);
  }

  static void scatter(double* base, const Index& offset, const Real& value) {
    hn::ScatterIndex(value.raw, reals, base, offset.raw);
  }

  static Real load_from(const double* const* addresses, std::int64_t offset) {
    return load_segments<1, 1>(reals, addresses, offset);
  }
  static void store_to(double* const* addresses, const Real& value) {
    store_each(reals, value.raw, addresses);
  }

  struct Two {
    Real first, second;
  };
  static Two load_two_from(const double* const* addresses, std::int64_t offset) {
    const auto even = load_segments<2, 2>(reals, addresses, offset);
    const auto odd = load_segments<2, 2>(reals, addresses + 1, offset);
    return {hn::InterleaveLower(reals, even, odd), hn::InterleaveUpper(reals, even, odd)};
  }

  struct Four {
    Two low, high;
  };
  static Four load_four_from(const double* const* addresses, std::int64_t offset) {
#if HWY_TARGET == HWY_AVX3  // AVX-512 shuffles two vectors in one step, which halves the loads.
    const auto a = load_segments<4, 1>(reals, addresses, offset);
    const auto b = load_segments<4, 1>(reals, addresses + 2, offset);
    const auto c = load_segments<4, 1>(reals, addresses + 4, offset);
    const auto d = load_segments<4, 1>(reals, addresses + 6, offset);
    const auto even_low = hn::ConcatEven(reals, b, a);
    const auto even_high = hn::ConcatEven(reals, d, c);
    const auto odd_low = hn::ConcatOdd(reals, b, a);
    const auto odd_high = hn::ConcatOdd(reals, d, c);
    return {{hn::ConcatEven(reals, even_high, even_low), hn::ConcatEven(reals, odd_high, odd_low)},
            {hn::ConcatOdd(reals, even_high, even_low), hn::ConcatOdd(reals, odd_high, odd_low)}};
#else
    return {load_two_from(addresses, offset), load_two_from(addresses, offset + 2)};
#endif
  }
};

template <class Kernel, class Signature = typename Kernel::Signature>
struct Compiled;

template <class Kernel, class Result, class... Arguments>
struct Compiled<Kernel, Result(Arguments...)> {
  [[gnu::flatten]] static Result run(Arguments... arguments) {
    return Kernel::template run<VectorGroup>(arguments...);
  }
};

}  // namespace rlhost::simd::HWY_NAMESPACE

// These declarations make rlhost::select and the other functions of math.hpp accept vectors.
namespace rlhost {
using simd::HWY_NAMESPACE::abs, simd::HWY_NAMESPACE::any, simd::HWY_NAMESPACE::count_if,
    simd::HWY_NAMESPACE::has, simd::HWY_NAMESPACE::max, simd::HWY_NAMESPACE::min,
    simd::HWY_NAMESPACE::select, simd::HWY_NAMESPACE::sqrt;
}  // namespace rlhost
HWY_AFTER_NAMESPACE();
#endif
#endif
