// The mean and variance of a quantity over runs, at each point of their budget.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace rlhost::framework {

struct Moments {
  double count = 0, mean = 0;
  double squares = 0;  ///< The sum of squared deviations from the mean.

  /// Chan's update. The order of merging affects the last bits.
  void merge(const Moments& other) {
    if (other.count == 0) return;
    const double delta = other.mean - mean;
    const double weight = other.count / (count + other.count);
    squares += other.squares + delta * delta * count * weight;
    mean += delta * weight;
    count += other.count;
  }
};

struct Curve {
  std::string name;
  std::vector<std::int64_t> x;  ///< An evaluation time, or a bin's last step or episode.
  std::vector<Moments> points;
};

/// Divides a budget into at most `max_count` bins of equal width; the last may be narrower.
struct Bins {
  static constexpr std::int64_t max_point_count = 10'000, max_gauge_point_count = 200;

  explicit Bins(std::int64_t total, std::int64_t max_count = max_point_count)
      : total(total),
        width((total + max_count - 1) / max_count),
        count((total + width - 1) / width) {}
  [[nodiscard]] std::vector<std::int64_t> get_ends() const;

  std::int64_t total, width, count;
};

/// Accumulates one curve for the runs of a block, with one slot per run. NaN is a missing value.
/// The result does not depend on the order in which the runs execute.
class CurveBuilder {
 public:
  enum class Kind {
    samples,  ///< A slot is set to a value.
    bins,     ///< A slot sums the values of a bin.
    lockstep  ///< Like `bins`, but all runs advance together, so only one row is stored.
  };

  CurveBuilder(std::string name, std::vector<std::int64_t> x, std::int64_t slot_count, Kind kind);

  [[nodiscard]] const std::string& name() const { return curve_.name; }
  /// Returns the slots of a point. Rows are contiguous, except in lockstep.
  double* get_row(std::int64_t point) {
    return rows_.data() + (kind_ == Kind::lockstep ? 0 : point * slot_count_);
  }
  /// Call when every run of a batch has passed the point.
  void complete_point(std::int64_t point);
  /// In lockstep, completes a point from one value per slot instead of from its row.
  void complete_point(std::int64_t point, const double* values) { reduce_row(point, values); }
  /// Marks the slot's values as missing from `point` on.
  void mark_missing(std::int64_t slot, std::int64_t point);

  /// Call once, after the last batch, and before the members below.
  Curve finish();
  [[nodiscard]] double get_total(std::int64_t slot) const { return totals_[slot]; }
  /// Returns the mean over the last 10% of the points.
  [[nodiscard]] double get_final_mean(std::int64_t slot) const;

 private:
  void reduce_row(std::int64_t point, const double* values);

  Curve curve_;
  std::int64_t slot_count_;
  Kind kind_;
  std::int64_t final_point_;
  std::int64_t final_length_ = 0, reduced_count_ = 0;
  std::vector<double> rows_, initial_row_, totals_, prefix_totals_;
  void (*reduce_)(const double*, double*, std::int64_t, Moments&);
};

}  // namespace rlhost::framework
