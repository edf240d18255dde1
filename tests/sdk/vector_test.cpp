// Tests that an expression gives the same results on SIMD vectors as on scalars.
#include <array>
#include <cstdlib>

#include <gtest/gtest.h>

#include <rlhost/simd/dispatch.hpp>

namespace rlhost {
namespace {

constexpr int lane_count = 8;
using Column = std::array<double, lane_count>;

/// Each comparison contributes a distinct power of two.
template <class Number>
RLHOST_INLINE auto encode_comparisons(const Number& a, const Number& b) {
  return rlhost::select(a < b, 1.0, 0.0) + rlhost::select(a <= b, 2.0, 0.0) +
         rlhost::select(a > b, 4.0, 0.0) + rlhost::select(a >= b, 8.0, 0.0) +
         rlhost::select(a == b, 16.0, 0.0) + rlhost::select(a != b, 32.0, 0.0);
}

struct Results {
  Column reals, indices, arithmetic;
};

struct Expressions {
  using Signature = void(Results*);

  template <class Group>
  RLHOST_INLINE static void run(Results* results) {
    static constexpr Column x{1, 4, 9, -0.0, std::numeric_limits<double>::quiet_NaN(), 4, 4, 4};
    static constexpr Column y{4, 4, 4, 0, 4, -infinity, infinity, 4};
    static constexpr Column squares{1, 4, 9, 16, 25, 36, 49, 64};
    static constexpr std::array<std::int64_t, lane_count> i{-3, -2, -1, 0, 1, 2, 3, 4};
    simd::for_each_group<Group>(lane_count, [&]<class G>(G group) RLHOST_LAMBDA {
      group.store(results->reals.data(),
                  encode_comparisons(group.load(x.data()), group.load(y.data())));
      group.store(results->indices.data(),
                  encode_comparisons(group.load(i.data()), typename G::Index(0)));
      auto z = -rlhost::sqrt(group.load(squares.data()));
      z += 5.0;
      z *= 3.0;
      z -= 2.0;
      z /= 2.0;
      group.store(results->arithmetic.data(), rlhost::min(rlhost::abs(z), 5.0));
    });
  }
};

TEST(Vectors, ComparisonsAndArithmeticMatchScalars) {
  constexpr double less = 1 + 2 + 32;
  constexpr double equal = 2 + 8 + 16;
  constexpr double greater = 4 + 8 + 32;
  constexpr double unordered = 32;
  for (const char* cap : {"", "avx2", "sse4", "scalar"}) {
    SCOPED_TRACE(cap);
    setenv("RLHOST_SIMD", cap, 1);
    Results results{};
    simd::dispatch<Expressions>(lane_count)(&results);
    EXPECT_EQ(results.reals,
              (Column{less, equal, greater, equal, unordered, greater, less, equal}));
    EXPECT_EQ(results.indices,
              (Column{less, less, less, equal, greater, greater, greater, greater}));
    EXPECT_EQ(results.arithmetic, (Column{5, 3.5, 2, 0.5, 1, 2.5, 4, 5}));
  }
}

}  // namespace
}  // namespace rlhost
