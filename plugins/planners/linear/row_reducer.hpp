// Sparse Gaussian elimination of a chain's matrix, one row at a time. Each pivot is the sum of its
// row's other entries (Grassmann, Taksar and Heyman, 1985), so nothing is subtracted, and the
// factors keep their relative accuracy however rarely the chain exits.
#pragma once

#include <functional>
#include <queue>

#include "../graph/components.hpp"

namespace planners {

template <class Real>
struct Entry {
  State column;
  Real weight;
};

/// A row after the elimination of all earlier columns.
template <class Real>
struct ReducedRow {
  std::vector<Entry<Real>> lower;  ///< The multiple of each earlier row that was added.
  std::vector<Entry<Real>> upper;  ///< The weights of later columns.
  Real deficit{}, pivot{};
  Index work = 0;
};

template <class Real>
class RowReducer {
 public:
  explicit RowReducer(Index size) : weights_(size), is_present_(size, 0) {}

  /// The rows appended so far, each divided by its pivot.
  Lists<Entry<Real>> upper_factor;

  /// Adds to the input of the next `reduce`.
  void add(State column, const Real& weight) {
    if (is_present_[column]) {
      weights_[column] += weight;
      return;
    }
    if (column == upper_factor.size()) return;  // A return to the row's own state is not an exit.
    is_present_[column] = 1;
    weights_[column] = weight;
    if (column < upper_factor.size()) {
      earlier_.push(column);
    } else {
      later_.push_back(column);
    }
  }

  /// Reduces a candidate for the next row. Several candidates may be tried before `append`.
  void reduce(Real deficit, ReducedRow<Real>& row) {
    row.lower.clear();
    row.upper.clear();
    row.work = 4;
    for (; !earlier_.empty(); earlier_.pop()) {
      const State column = earlier_.top();
      const Real multiple = weights_[column];
      is_present_[column] = 0;
      row.lower.push_back({column, multiple});
      deficit += multiple * deficits_[column];
      for (const Entry<Real>& entry : upper_factor[column])
        add(entry.column, multiple * entry.weight);
      row.work += 4 + std::ssize(upper_factor[column]);
    }
    row.deficit = row.pivot = deficit;
    for (const State column : later_) {
      is_present_[column] = 0;
      row.upper.push_back({column, weights_[column]});
      row.pivot += weights_[column];
    }
    later_.clear();
  }

  /// The pivot must be positive.
  void append(const ReducedRow<Real>& row) {
    for (const Entry<Real>& entry : row.upper)
      upper_factor.items.push_back({entry.column, entry.weight / row.pivot});
    upper_factor.end_list();
    deficits_.push_back(row.deficit / row.pivot);
  }

 private:
  std::vector<Real> weights_, deficits_;
  Mask is_present_;
  std::priority_queue<State, std::vector<State>, std::greater<>> earlier_;
  std::vector<State> later_;
};

}  // namespace planners
