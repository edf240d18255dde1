#include "framework/experiment/curve.hpp"

#include <algorithm>
#include <cmath>

#include <rlhost/simd/dispatch.hpp>

namespace rlhost::framework {
namespace {

[[gnu::noinline]] Moments compute_moments_skipping_nan(const double* values, std::int64_t count) {
  Moments moments;
  for (std::int64_t i = 0; i < count; ++i) {
    if (!std::isnan(values[i])) moments.merge({1, values[i], 0});
  }
  return moments;
}

template <class Group>
struct GroupSums {
  Group::Real values = 0.0, squares = 0.0;
};

/// Accumulates one SIMD group of a row, with `base` subtracted in `sums`.
template <class Group>
RLHOST_INLINE void accumulate_group(Group group, const double* values, double base, double* totals,
                                    GroupSums<Group>& sums) {
  const auto value = group.load(values);
  group.store(totals, group.load(totals) + value);
  sums = {sums.values + (value - base), sums.squares + (value - base) * (value - base)};
}

constexpr int partition_count = 8;

/// Sums the partitions First, First + Stride, ... in the order that Group::sum adds its lanes.
template <class Group, int First, int Stride>
RLHOST_INLINE GroupSums<Group> sum_partitions(const double* values, std::int64_t count, double base,
                                              double* totals) {
  if constexpr (Stride == partition_count) {
    GroupSums<Group> sums;
    for (std::int64_t i = First; i < count; i += partition_count)
      accumulate_group(Group{i}, values, base, totals, sums);
    return sums;
  } else {
    const auto a = sum_partitions<Group, First, 2 * Stride>(values, count, base, totals);
    const auto b = sum_partitions<Group, First + Stride, 2 * Stride>(values, count, base, totals);
    return {a.values + b.values, a.squares + b.squares};
  }
}

/// Computes the moments of a row, and adds the row to the per-run totals. There are always eight
/// interleaved partial sums, so the result is independent of the vector width. Subtracting the
/// first value avoids cancellation, and makes the mean of equal values exact.
struct RowReduction {
  using Signature = void(const double*, double*, std::int64_t, Moments&);

  template <class Group>
  RLHOST_INLINE static void run(const double* values, double* totals, std::int64_t count,
                                Moments& moments) {
    using Part = std::conditional_t<Group::lone, simd::ScalarGroup, Group>;
    const double base = values[0];
    const std::int64_t vectorised_count = count / partition_count * partition_count;
    const auto parts = sum_partitions<Part, 0, Part::width>(values, vectorised_count, base, totals);
    GroupSums<simd::ScalarGroup> sums{Part::sum(parts.values), Part::sum(parts.squares)};
    for (std::int64_t i = vectorised_count; i < count; ++i)
      accumulate_group(simd::ScalarGroup{i}, values, base, totals, sums);
    const auto n = static_cast<double>(count);
    const double shift = sums.values / n;
    moments = {n, base + shift, max(sums.squares - sums.values * shift, 0)};
    if (std::isnan(shift)) [[unlikely]]
      moments = compute_moments_skipping_nan(values, count);
  }
};

}  // namespace

std::vector<std::int64_t> Bins::get_ends() const {
  std::vector<std::int64_t> x(count);
  for (std::int64_t i = 0; i < count; ++i) x[i] = std::min(total, (i + 1) * width);
  return x;
}

CurveBuilder::CurveBuilder(std::string name, std::vector<std::int64_t> x, std::int64_t slot_count,
                           Kind kind)
    : curve_{std::move(name), std::move(x), {}},
      slot_count_(slot_count),
      kind_(kind),
      final_point_(std::ssize(curve_.x) * 9 / 10),
      rows_(kind == Kind::lockstep ? slot_count : slot_count * curve_.x.size(),
            kind == Kind::samples ? NAN : 0.0),
      initial_row_(slot_count),
      totals_(slot_count),
      reduce_(simd::dispatch<RowReduction>(slot_count)) {
  curve_.points.resize(curve_.x.size());
}

void CurveBuilder::reduce_row(std::int64_t point, const double* values) {
  const std::int64_t begin = point == 0 ? 0 : curve_.x[point - 1];
  if (point == final_point_) {
    prefix_totals_ = totals_;
    final_length_ = curve_.x.back() - begin;
  }
  Moments& moments = curve_.points[point];
  reduced_count_ = point + 1;
  reduce_(values, totals_.data(), slot_count_, moments);
  if (kind_ != Kind::samples && curve_.x[point] - begin > 1) {
    const auto width = static_cast<double>(curve_.x[point] - begin);
    moments.mean /= width;
    moments.squares /= width * width;
  }
}

void CurveBuilder::complete_point(std::int64_t point) {
  if (kind_ != Kind::lockstep) return;
  reduce_row(point, rows_.data());
  std::copy(initial_row_.begin(), initial_row_.end(), rows_.begin());
}

void CurveBuilder::mark_missing(std::int64_t slot, std::int64_t point) {
  initial_row_[slot] = NAN;
  for (; point < std::ssize(curve_.x); ++point) get_row(point)[slot] = NAN;
}

Curve CurveBuilder::finish() {
  for (std::int64_t point = reduced_count_; point < std::ssize(curve_.x); ++point)
    reduce_row(point, get_row(point));
  return std::move(curve_);
}

double CurveBuilder::get_final_mean(std::int64_t slot) const {
  return (totals_[slot] - prefix_totals_[slot]) / static_cast<double>(final_length_);
}

}  // namespace rlhost::framework
