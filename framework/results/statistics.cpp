#include "framework/results/statistics.hpp"

#include <algorithm>
#include <ranges>
#include <unordered_map>
#include <vector>

#include <boost/math/distributions/students_t.hpp>

namespace rlhost::framework {

double compute_half_width(const Moments& moments) {
  if (moments.count < 2) return NAN;
  thread_local std::unordered_map<double, double> quantiles;
  double& t = quantiles[moments.count];
  // The quantile is rounded because its last digits depend on the processor's exp and log.
  if (t == 0)
    t = std::round(1e9 * quantile(boost::math::students_t(moments.count - 1), 0.975)) / 1e9;
  return t * std::sqrt(moments.squares / (moments.count - 1) / moments.count);
}

Moments compute_moments(std::span<const double> values) {
  Moments moments;
  double base = 0;
  double offset_sum = 0;
  for (const double value : values) {
    if (std::isnan(value)) continue;
    if (moments.count++ == 0 && std::isfinite(value)) base = value;
    offset_sum += value - base;
  }
  moments.mean = base + offset_sum / moments.count;
  for (const double value : values) {
    if (!std::isnan(value)) moments.squares += (value - moments.mean) * (value - moments.mean);
  }
  return moments;
}

Statistics compute_statistics(std::span<const double> values) {
  const Moments moments = compute_moments(values);
  if (moments.count == 0) return {};
  Statistics result{.run_count = static_cast<std::int64_t>(moments.count),
                    .mean = moments.mean,
                    .standard_deviation = std::sqrt(moments.squares / (moments.count - 1)),
                    .low = moments.mean - compute_half_width(moments),
                    .high = moments.mean + compute_half_width(moments)};
  auto partitioned = values | std::views::filter([](double x) { return !std::isnan(x); }) |
                     std::ranges::to<std::vector>();
  // Ranks must be selected in ascending order, so that each search covers only the remainder.
  std::int64_t next_rank = 0;
  const auto select_rank = [&](std::int64_t rank) {
    const auto nth = partitioned.begin() + rank;
    if (rank == next_rank) std::iter_swap(nth, std::min_element(nth, partitioned.end()));
    if (rank > next_rank) std::nth_element(partitioned.begin() + next_rank, nth, partitioned.end());
    next_rank = rank + 1;
    return *nth;
  };
  const std::int64_t count = result.run_count;
  const double low = select_rank(count / 4);
  const double lower_middle = select_rank((count - 1) / 2);
  result.median = (lower_middle + select_rank(count / 2)) / 2;
  const double high = select_rank(count - 1 - count / 4);
  // Clamping moves each outer quarter onto its quartile, so its contribution can be subtracted. The
  // sum is then in run order, and does not depend on the library's partitioning.
  double offset_sum = 0;
  for (const double value : values) {
    if (!std::isnan(value)) offset_sum += std::clamp(value, low, high) - low;
  }
  result.interquartile_mean =
      low + (offset_sum - moments.count / 4 * (high - low)) / (moments.count / 2);
  return result;
}

PairedComparison compare_paired(std::span<const double> a, std::span<const double> b) {
  const std::vector differences(std::from_range, std::views::zip_transform(std::minus(), a, b));
  PairedComparison comparison{compute_statistics(differences)};
  const Statistics& difference = comparison.difference;
  // A discrete outcome can have zero variance by chance, so the sign test applies in that case. It
  // needs six equal differences to be significant at 5%.
  constexpr std::int64_t min_sign_test_runs = 6;
  comparison.significant =
      (difference.low > 0 || difference.high < 0) &&
      (difference.standard_deviation > 0 || difference.run_count >= min_sign_test_runs);
  if (!comparison.significant && difference.mean != 0 && difference.run_count > 1) {
    constexpr double z_sum = 1.96 + 0.8416;  // A two-sided test at 5%, with 80% power.
    const double ratio = z_sum * difference.standard_deviation / difference.mean;
    comparison.required_run_count =
        std::max({std::ceil(ratio * ratio) + 2, static_cast<double>(difference.run_count + 1),
                  double{min_sign_test_runs}});
  }
  return comparison;
}

}  // namespace rlhost::framework
