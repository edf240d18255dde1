// Aggregation multigrid for large chains (Notay, "An aggregation-based algebraic multigrid method",
// 2010). Sweeps spread a correction only a few states at a time, so states are merged in fours, and
// the slow part of the error is solved on that smaller chain, and so on down.
#pragma once

#include <memory>
#include <utility>

#include "conjugate_residuals.hpp"
#include "dense_elimination.hpp"
#include "gauss_seidel.hpp"

namespace planners {

/// Pairs each state with its likeliest unpaired successor, or else adds it to the group of its
/// likeliest. Returns the chain of the groups, in which each row counts with its weight, if given.
inline Matrix merge_pairs(const Matrix& fine, std::vector<State>& group,
                          const Vector& row_weights = {}) {
  group.assign(fine.size(), -1);
  State groups = 0;
  for (State s = 0; s < fine.size(); ++s) {
    if (group[s] >= 0) continue;
    Index strongest = -1;
    Index partner = -1;
    for (Index i = fine.begin(s); i < fine.end(s); ++i) {
      if (strongest < 0 || fine.weights[i] > fine.weights[strongest]) strongest = i;
      if (group[fine.get_column(i)] >= 0) continue;
      if (partner < 0 || fine.weights[i] > fine.weights[partner]) partner = i;
    }
    if (partner >= 0 && fine.weights[partner] >= fine.weights[strongest] / 4) {
      group[s] = group[fine.get_column(partner)] = groups++;
    } else {
      group[s] = strongest >= 0 ? group[fine.get_column(strongest)] : groups++;
    }
  }
  const auto members = Lists<State>::collect(groups, [&](const auto& add) {
    for (State s = 0; s < fine.size(); ++s) add(group[s], s);
  });
  Matrix coarse;
  coarse.reserve(groups, std::ssize(fine.weights));
  std::vector<Index> entry_index(groups, -1);
  for (State g = 0; g < groups; ++g) {
    double deficit = 0;
    for (const State s : members[g]) {
      const double weight = row_weights.empty() ? 1 : row_weights[s];
      deficit += weight * fine.deficit[s];
      for (Index i = fine.begin(s); i < fine.end(s); ++i) {
        const State target = group[fine.get_column(i)];
        if (target != g) coarse.accumulate(target, weight * fine.weights[i], entry_index);
      }
    }
    coarse.end_row(deficit);
  }
  return coarse;
}

/// The expected visits to each state from a uniform start, as far as a few sweeps follow the flow.
inline Vector estimate_visits(const Matrix& matrix) {
  constexpr int sweep_count = 8;
  Vector visits(matrix.size(), 0.0);
  Vector inflow(matrix.size(), 1.0);
  for (int sweep = 0; sweep < sweep_count; ++sweep) {
    for (Index k = 0; k < matrix.size(); ++k) {
      const Index s = sweep % 2 == 0 ? k : matrix.size() - 1 - k;
      const double added = std::exchange(inflow[s], 0) / matrix.get_diagonal(s);
      visits[s] += added;
      for (Index i = matrix.begin(s); i < matrix.end(s); ++i)
        inflow[matrix.get_column(i)] += added * matrix.weights[i];
    }
  }
  return visits;
}

/// One chain of the hierarchy.
class Level {
 public:
  enum class Cycle {
    krylov,  ///< Each level takes minimal residual steps.
    /// A W-cycle, which is a linear map. Rows are merged by how often their states are visited, so
    /// that the coarse chain drifts as the fine one does.
    weighted,
  };

  Level(Matrix chain, Cycle cycle)
      : matrix_(std::move(chain)),
        product_work_(matrix_.get_product_work()),
        smoother_(matrix_),
        cycle_(cycle) {}

  [[nodiscard]] Index get_product_work() const { return product_work_; }
  [[nodiscard]] bool has_hierarchy() const { return !group_.empty(); }

  void build_hierarchy() {
    constexpr Index max_coarsest_size = 100;
    const Matrix matrix = std::exchange(matrix_, {});
    std::vector<State> second_group;
    if (cycle_ == Cycle::weighted) row_weights_ = estimate_visits(matrix);
    Matrix merged = merge_pairs(merge_pairs(matrix, group_, row_weights_), second_group);
    for (State& group : group_) group = second_group[group];
    coarse_b_.resize(merged.size());
    if (merged.size() <= max_coarsest_size) {
      coarsest_ = std::make_unique<DenseElimination>(merged);
      return;
    }
    // Two steps on each level cost too much where merging leaves as many transitions.
    coarse_step_count_ = 5 * merged.weights.size() <= 2 * matrix.weights.size() ? 2 : 1;
    coarse_ = std::make_unique<Level>(std::move(merged), cycle_);
    if (std::ssize(coarse_b_) < matrix.size()) coarse_->build_hierarchy();
  }

  /// The k-th step since a restart, along the result of one cycle.
  void take_step(std::size_t k, Vector& x, Vector& residual) {
    if (cycle_ == Cycle::weighted) {
      direction_.resize(x.size());
      product_.resize(x.size());
      apply_cycle(residual, direction_, product_);
      add_multiple(x, 1, direction_);
      add_multiple(residual, -1, product_);
      return;
    }
    steps_.take_step(k, x, residual, [&](Vector& direction, Vector& product) {
      apply_cycle(residual, direction, product);
    });
  }

  /// Writes an approximate solution x, and the matrix times it.
  void apply_cycle(const Vector& b, Vector& x, Vector& product) {
    smoother_.sweep_forward(b, x);
    if (has_hierarchy()) {
      std::ranges::fill(coarse_b_, 0.0);
      smoother_.for_each_residual(x, [&](Index s, double residual) {
        coarse_b_[group_[s]] += row_weights_.empty() ? residual : row_weights_[s] * residual;
      });
      const Vector& correction = solve_coarse();
      smoother_.correct(b, x, [&](Index s) { return correction[group_[s]]; });
    }
    smoother_.sweep_backward(x, product);
  }

 private:
  const Vector& solve_coarse() {
    if (coarsest_) {
      coarsest_->solve(coarse_b_, 0);
      return coarse_b_;
    }
    coarse_x_.assign(coarse_b_.size(), 0.0);
    for (int k = 0; k < coarse_step_count_; ++k) coarse_->take_step(k, coarse_x_, coarse_b_);
    return coarse_x_;
  }

  Matrix matrix_;  // Until the hierarchy is built.
  Index product_work_;
  GaussSeidel smoother_;
  Cycle cycle_;
  ConjugateResiduals steps_;
  Vector row_weights_, direction_, product_;  // Of the weighted cycle.
  std::vector<State> group_;
  Vector coarse_b_, coarse_x_;
  int coarse_step_count_ = 1;
  std::unique_ptr<Level> coarse_;
  std::unique_ptr<DenseElimination> coarsest_;
};

}  // namespace planners
