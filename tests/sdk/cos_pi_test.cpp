#include <cmath>
#include <numbers>

#include <gtest/gtest.h>

#include <rlhost/math.hpp>

TEST(CosPi, AgreesWithTheStandardCosineInExtendedPrecision) {
  for (int i = -40'000; i <= 40'000; ++i) {
    const double x = i / 9973.0;
    const auto expected = static_cast<double>(std::cos(std::numbers::pi_v<long double> * x));
    ASSERT_NEAR(rlhost::cos_pi(x), expected, 1e-15) << x;
  }
}

TEST(CosPi, IsPeriodicForLargeArguments) {
  EXPECT_EQ(rlhost::cos_pi(1e15 + 0.25), rlhost::cos_pi(0.25));
  EXPECT_EQ(rlhost::cos_pi(-1e15 + 0.5), 0);
}
