// Sample statistics over runs. NaN marks a run without a value, which is excluded.
#pragma once

#include <cmath>
#include <cstdint>
#include <span>

#include "framework/experiment/curve.hpp"

namespace rlhost::framework {

/// Returns the half-width of the mean's 95% Student's t interval, or NaN if `count` is under 2.
double compute_half_width(const Moments& moments);

Moments compute_moments(std::span<const double> values);

struct Statistics {
  std::int64_t run_count = 0;
  double mean = NAN, standard_deviation = NAN;
  double low = NAN, high = NAN;  ///< The 95% confidence interval of the mean.
  double median = NAN;
  double interquartile_mean = NAN;  ///< The mean of the middle half.
};

Statistics compute_statistics(std::span<const double> values);

/// The differences a - b between runs with the same index, which share an environment stream.
struct PairedComparison {
  Statistics difference;
  bool significant = false;  ///< The interval excludes 0.
  /// If not significant, the run count that would detect the observed difference with 80% power.
  double required_run_count = NAN;
};

PairedComparison compare_paired(std::span<const double> a, std::span<const double> b);

}  // namespace rlhost::framework
