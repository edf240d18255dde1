// Compiles a kernel for each instruction set, and picks one at run time.
//
// A kernel is a struct with a `Signature` and `template <class Group> static run(...)`. It is
// ordinary C++ over the types that Group names, so one source serves a vector and a single lane,
// and gives the same bits for both. RLHOST_SIMD=avx2, sse4 or scalar caps the choice.
#pragma once

#include <array>
#include <cstdint>
#include <cstdlib>
#include <string_view>
#include <type_traits>

#include <rlhost/error.hpp>
#include <rlhost/math.hpp>

// The targets with vectors of a fixed size, which can be members of a struct.
// MinGW does not align its stack for the wider ones, so the assembler must be told to allow that.
#if defined(__MINGW32__) && !defined(RLHOST_UNALIGNED_VECTOR_MOVES)
#define RLHOST_SIMD_TARGETS HWY_SSE4
#else
#define RLHOST_SIMD_TARGETS (HWY_AVX3 | HWY_AVX2 | HWY_SSE4 | HWY_NEON)
#endif
#define HWY_DISABLED_TARGETS (~(RLHOST_SIMD_TARGETS | HWY_SCALAR | HWY_EMU128))
#define HWY_IS_DEBUG_BUILD 0  // Its assertions would need the compiled library.
#define HWY_TARGET_INCLUDE "rlhost/simd/vector-inl.hpp"
// clang-format off
#include <hwy/foreach_target.h>
#include <rlhost/simd/vector-inl.hpp>
// clang-format on

namespace rlhost::simd {

/// One lane.
struct ScalarGroup {
  using Real = double;
  using Index = std::int64_t;
  using Word = std::uint64_t;
  using Mask = bool;
  static constexpr int width = 1;
  static constexpr bool lone = false;

  std::int64_t first;  ///< The group's first lane.

  [[nodiscard]] Index lane() const { return first; }

  /// The group's elements of an array that is indexed by lane.
  template <class T>
  T load(const T* column) const {
    return column[first];
  }
  template <class T>
  void store(T* column, std::type_identity_t<T> value) const {
    column[first] = value;
  }

  /// These take the address of the group's first element.
  template <class T>
  static T load_at(const T* address) {
    return *address;
  }
  static void store_at(double* address, Real value) { *address = value; }

  /// The lanes of a value, as an array.
  template <class T>
  struct Split {
    std::array<T, width> lanes;

    explicit Split(T value) : lanes{value} {}
  };
  /// Adds the upper half of the lanes to the lower, until one is left.
  static double sum(Real value) { return value; }
  /// Returns the mask as a bit for each lane.
  static std::uint64_t bits(bool mask) { return mask ? 1 : 0; }

  /// base[offset] for each lane.
  template <class T>
  static T gather(const T* base, Index offset) {
    return base[offset];
  }
  static void scatter(double* base, Index offset, Real value) { base[offset] = value; }

  /// These take an address for each lane.
  static Real load_from(const double* const* at, std::int64_t offset) { return at[0][offset]; }
  static void store_to(double* const* at, Real value) { *at[0] = value; }

  struct Two {
    Real first, second;
  };
  /// Loads the elements at `offset` and `offset + 1`, with one load for each lane.
  static Two load_two_from(const double* const* at, std::int64_t offset) {
    return {at[0][offset], at[0][offset + 1]};
  }
};

/// The group of a batch with exactly one lane. Loops over the lanes compile away, and branches are
/// predictable because they follow one run.
struct LoneGroup : ScalarGroup {
  static constexpr bool lone = true;
};

/// Calls body(group) on whole vectors of lanes, then on each lane that is left.
template <class Group, class Body>
RLHOST_INLINE void for_each_group(std::int64_t lanes, Body&& body) {
  if constexpr (Group::lone) return body(ScalarGroup{0});
  std::int64_t first = 0;
  if constexpr (Group::width > 1) {
    for (; first + Group::width <= lanes; first += Group::width) body(Group{first});
  }
  for (; first < lanes; ++first) body(ScalarGroup{first});
}

/// The Highway targets that this processor has. Asking the compiler's runtime, and not Highway's,
/// leaves a plugin with no library to link or to ship.
inline std::int64_t supported_targets() {
#if HWY_ARCH_X86
  const bool sse4 = __builtin_cpu_supports("sse4.2") && __builtin_cpu_supports("aes") &&
                    __builtin_cpu_supports("pclmul");
  const bool avx2 = sse4 && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") &&
                    __builtin_cpu_supports("fma");
  const bool avx3 = avx2 && __builtin_cpu_supports("avx512vl") &&
                    __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw");
  return (sse4 ? HWY_SSE4 : 0) | (avx2 ? HWY_AVX2 : 0) | (avx3 ? HWY_AVX3 : 0);
#else
  return HWY_NEON;
#endif
}

/// The best Highway target that this processor has and RLHOST_SIMD allows; 0 for none.
inline std::int64_t chosen_target() {
  static const std::int64_t supported = supported_targets() & HWY_TARGETS & RLHOST_SIMD_TARGETS;
  const char* setting = std::getenv("RLHOST_SIMD");
  const std::string_view cap = setting == nullptr ? "" : setting;
  std::int64_t allowed = supported;
  if (cap == "avx2") {
    allowed &= ~HWY_AVX3;
  } else if (cap == "sse4") {
    allowed &= ~(HWY_AVX3 | HWY_AVX2);
  } else if (cap == "scalar") {
    allowed = 0;
  } else if (!cap.empty()) {
    throw Invalid(text("RLHOST_SIMD is '", cap, "'; use avx2, sse4 or scalar"));
  }
  return allowed & -allowed;  // Better targets have lower bits.
}

template <class Kernel, class Signature = Kernel::Signature>
struct CompiledScalar;

template <class Kernel, class Result, class... Arguments>
struct CompiledScalar<Kernel, Result(Arguments...)> {
  template <class Group>
  [[gnu::flatten]] static Result run(Arguments... arguments) {
    return Kernel::template run<Group>(arguments...);
  }
};

/// The kernel as compiled for this processor, to work on up to `lanes` lanes.
template <class Kernel>
Kernel::Signature* dispatch(std::int64_t lanes) {
  const std::int64_t target = chosen_target();
  if (lanes == 1) return CompiledScalar<Kernel>::template run<LoneGroup>;
  if (target == HWY_AVX3) return HWY_CHOOSE_AVX3(Compiled<Kernel>::run);
  if (target == HWY_AVX2) return HWY_CHOOSE_AVX2(Compiled<Kernel>::run);
  if (target == HWY_SSE4) return HWY_CHOOSE_SSE4(Compiled<Kernel>::run);
  if (target == HWY_NEON) return HWY_CHOOSE_NEON(Compiled<Kernel>::run);
  return CompiledScalar<Kernel>::template run<ScalarGroup>;
}

}  // namespace rlhost::simd
