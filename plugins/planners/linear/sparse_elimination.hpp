// The sparse LU factors of a chain's matrix, and the choice of an elimination order.
#pragma once

#include <optional>

#include "../graph/ordering.hpp"
#include "matrix.hpp"
#include "row_reducer.hpp"

namespace planners {

/// An order in which the factors fit in `free_bytes` and the remaining work budget, if there is
/// one. `max_band_work` rejects a wide matrix early: it limits the work per row in a breadth-first
/// order.
inline std::optional<Order> find_elimination_order(const Matrix& matrix, double free_bytes,
                                                   WorkMeter& work,
                                                   double max_band_work = infinity) {
  // Two factors of 16 bytes an entry, and the copy that is made as they grow.
  constexpr double bytes_per_entry = 48;
  // Up to this work per row, a better order would cost more than it saves.
  constexpr double narrow_band_work = 200;
  const auto size = static_cast<double>(matrix.size());
  work.charge(8 * matrix.get_product_work());
  const Graph graph = build_undirected_graph(matrix.size(), [&](const auto& add) {
    for (State row = 0; row < matrix.size(); ++row) {
      for (const State column : matrix.columns[row]) add(row, column);
    }
  });
  const Fill limit{free_bytes / bytes_per_entry, work.get_remaining()};
  const auto is_within = [&](const Order& order, const Fill& bounds) {
    const Fill fill = count_fill(graph, order, bounds);
    return fill.entry_count <= bounds.entry_count && fill.work <= bounds.work;
  };
  Order order = LevelOrder(graph).nodes;
  if (is_within(order, {limit.entry_count, narrow_band_work * size})) return order;
  if (max_band_work < infinity && !is_within(order, {infinity, max_band_work * size})) return {};
  work.charge(50 * matrix.get_product_work());
  order = order_by_minimum_degree(graph);
  return is_within(order, limit) ? std::optional(std::move(order)) : std::nullopt;
}

/// Like find_elimination_order, for a factorisation that has no alternative.
inline Order require_elimination_order(const Matrix& matrix, double free_bytes, WorkMeter& work) {
  std::optional<Order> order = find_elimination_order(matrix, free_bytes, work);
  if (order) return *std::move(order);
  throw rlhost::Invalid(rlhost::text(
      "factorising a chain of ", matrix.size(), " states would take more than the ",
      rlhost::format_bytes(std::max(free_bytes, 0.0)), " of memory that is available"));
}

template <class Real>
class SparseFactors {
 public:
  /// `min_deficit` is added to the deficit of each row, and so keeps the pivots positive.
  /// `operation_work` is the work of an operation on a Real.
  SparseFactors(const Matrix& matrix, Order order, const Real& min_deficit, WorkMeter& work,
                Index operation_work = 1)
      : order_(std::move(order)), work_(&work), operation_work_(operation_work) {
    const std::vector<State> position = invert_order(order_);
    RowReducer<Real> reducer(matrix.size());
    ReducedRow<Real> row;
    for (const State s : order_) {
      for (Index i = matrix.begin(s); i < matrix.end(s); ++i)
        reducer.add(position[matrix.get_column(i)], Real(matrix.weights[i]));
      reducer.reduce(Real(matrix.deficit[s]) + min_deficit, row);
      work.charge(operation_work * row.work);
      operation_count_ += row.work + std::ssize(row.upper);
      reducer.append(row);
      lower_.items.insert(lower_.items.end(), row.lower.begin(), row.lower.end());
      lower_.end_list();
      pivots_.push_back(row.pivot);
    }
    upper_ = std::move(reducer.upper_factor);
  }

  /// Replaces b by x.
  void solve(std::vector<Real>& b) const {
    std::vector<Real> x = permute(b);
    for (Index i = 0; i < std::ssize(x); ++i) {
      for (const Entry<Real>& entry : lower_[i]) x[i] += entry.weight * x[entry.column];
      x[i] = x[i] / pivots_[i];
    }
    for (Index i = std::ssize(x); i-- > 0;) {
      for (const Entry<Real>& entry : upper_[i]) x[i] += entry.weight * x[entry.column];
      b[order_[i]] = x[i];
    }
  }

  void solve_transposed(std::vector<Real>& b) const {
    std::vector<Real> x = permute(b);
    for (Index i = 0; i < std::ssize(x); ++i) {
      for (const Entry<Real>& entry : upper_[i]) x[entry.column] += entry.weight * x[i];
    }
    for (Index i = std::ssize(x); i-- > 0;) {
      b[order_[i]] = x[i] = x[i] / pivots_[i];
      for (const Entry<Real>& entry : lower_[i]) x[entry.column] += entry.weight * x[i];
    }
  }

  /// For each pair of a row and a pivot that it was reduced by, the pivot row's length and 4 more.
  [[nodiscard]] Index get_operation_count() const { return operation_count_; }

 private:
  [[nodiscard]] std::vector<Real> permute(const std::vector<Real>& b) const {
    work_->charge(operation_work_ *
                  (std::ssize(lower_.items) + std::ssize(upper_.items) + 4 * std::ssize(order_)));
    std::vector<Real> x;
    x.reserve(order_.size());
    for (const State s : order_) x.push_back(b[s]);
    return x;
  }

  Order order_;
  WorkMeter* work_;
  Index operation_work_;
  Lists<Entry<Real>> lower_, upper_;
  std::vector<Real> pivots_;
  Index operation_count_ = 0;
};

class SparseElimination final : public LinearSolver {
 public:
  SparseElimination(const Matrix& matrix, Order order, WorkMeter& work)
      : factors_(matrix, std::move(order), min_pivot, work) {}

  bool solve(Vector& b, double /*target*/) override {
    factors_.solve(b);
    return true;
  }

 private:
  SparseFactors<double> factors_;
};

}  // namespace planners
