// Adds up terms x(s) dᵀ of a square matrix. Terms of the same state share x, so their d are summed
// first, and a state that recurs costs n operations in place of n².
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include <Eigen/Core>

#include <rlhost/task.hpp>

namespace approximation {

using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

class OuterProducts {
 public:
  /// `states` is 0 if the state does not settle x.
  void prepare(std::int64_t states, std::int32_t size, rlhost::Task& task) {
    recurs_ = states > 0;
    held_.assign(std::clamp<std::int64_t>(states, 1, most_held), vacant);
    size_ = size;
    task.reserve(2 * std::ssize(held_), size);
  }

  /// Returns where to add the d of a term. The terms whose place it takes move into `sum`.
  double* open(std::int64_t state, std::span<const double> x, Matrix& sum) {
    if (x_.size() == 0) {
      x_.resize(std::ssize(held_), size_);
      d_.resize(std::ssize(held_), size_);
    }
    const std::int64_t place = state % std::ssize(held_);
    if (!recurs_ || held_[place] != state) {
      add_to(sum, place);
      held_[place] = state;
      std::copy(x.begin(), x.end(), &x_(place, 0));
      d_.row(place).setZero();
    }
    return &d_(place, 0);
  }

  /// Adds the terms that are still held.
  void add_to(Matrix& sum) const {
    for (std::int64_t place = 0; place < std::ssize(held_); ++place) add_to(sum, place);
  }

 private:
  static constexpr std::int64_t most_held = 4093;  // A prime spreads the states' factors.
  static constexpr std::int64_t vacant = -1;

  void add_to(Matrix& sum, std::int64_t place) const {
    if (held_[place] == vacant) return;
    for (std::int32_t i = 0; i < size_; ++i) sum.row(i) += x_(place, i) * d_.row(place);
  }

  bool recurs_ = false;
  std::int32_t size_ = 0;
  std::vector<std::int64_t> held_;  ///< The state in each place.
  Matrix x_, d_;
};

}  // namespace approximation
