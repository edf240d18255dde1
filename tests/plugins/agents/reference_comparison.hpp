// Compares the product's figures with those of the reference learners.
#pragma once

#include <cmath>
#include <span>
#include <vector>

#include "reference_learners.hpp"
#include "tests/support/testing.hpp"

namespace rlhost::testing {

/// The model of a job's environment, with the reward of each outcome.
inline framework::SharedModel get_model(const framework::PreparedJob& job) {
  return job.environment().get_initial_model(job.seed, RLHOST_MODEL_MOMENTS);
}

/// Whether the mean of `run_count` runs is within four standard errors of the mean of `expected`.
/// A correct learner has the reference's variance, so the standard error uses that alone: a learner
/// with erratic runs cannot widen its own tolerance.
inline ::testing::AssertionResult matches_reference(double actual_mean, double run_count,
                                                    std::span<const double> expected) {
  const framework::Moments moments = framework::compute_moments(expected);
  const double error = compute_standard_error(moments) * std::sqrt(1 + moments.count / run_count);
  return ::testing::AssertionResult(std::abs(actual_mean - moments.mean) <= 4 * error)
         << "the mean is " << actual_mean << " and the reference's is " << moments.mean
         << ", with standard error " << error;
}

inline ::testing::AssertionResult matches_reference(std::span<const double> actual,
                                                    std::span<const double> expected) {
  return matches_reference(compute_mean(actual), static_cast<double>(actual.size()), expected);
}

/// Compares every figure that the reference has.
inline void expect_reference_figures(const BlockResult& result,
                                     const reference::Figures& expected) {
  ASSERT_FALSE(expected.empty());
  for (const auto& [name, values] : expected)
    EXPECT_TRUE(matches_reference(result.get_statistic(name), values)) << name;
}

inline std::vector<double> compute_absolute_errors(std::vector<double> estimates, double exact) {
  for (double& estimate : estimates) estimate = std::abs(estimate - exact);
  return estimates;
}

}  // namespace rlhost::testing
