// The matrix I - γP of a Markov chain, stored so that nothing need be subtracted.
#pragma once

#include "../core/answer.hpp"
#include "../graph/components.hpp"

namespace planners {

/// Row s of a product with x is  deficit[s] x[s] + Σ weight (x[s] - x[column]),  over other
/// columns. A row's deficit is the probability of leaving the matrix's states, discounting
/// included.
struct Matrix {
  Graph columns;
  Vector weights;
  Vector deficit;

  [[nodiscard]] Index size() const { return columns.size(); }
  [[nodiscard]] Index begin(Index row) const { return columns.first[row]; }
  [[nodiscard]] Index end(Index row) const { return columns.first[row + 1]; }
  [[nodiscard]] State get_column(Index entry) const { return columns.items[entry]; }

  [[nodiscard]] Index get_product_work() const { return std::ssize(weights) + 2 * size(); }

  void reserve(Index rows, Index entries) {
    columns.first.reserve(rows + 1);
    deficit.reserve(rows);
    columns.items.reserve(entries);
    weights.reserve(entries);
  }
  void add(State column, double weight) {
    columns.items.push_back(column);
    weights.push_back(weight);
  }
  /// Like `add`, but sums repeated columns. `entry_index` has an entry for each column, at first
  /// -1.
  void accumulate(State column, double weight, std::vector<Index>& entry_index) {
    if (entry_index[column] >= columns.first.back()) {
      weights[entry_index[column]] += weight;
      return;
    }
    entry_index[column] = std::ssize(weights);
    add(column, weight);
  }
  void end_row(double row_deficit) {
    columns.end_list();
    deficit.push_back(row_deficit);
  }

  [[nodiscard]] double get_diagonal(Index row) const {
    return std::accumulate(weights.begin() + begin(row), weights.begin() + end(row), deficit[row]);
  }
};

/// A state that stops has the row of the identity.
inline Matrix build_policy_matrix(const Mdp& mdp, const Policy& policy) {
  Index entries = 0;
  for (Index s = 0; s < mdp.states; ++s) {
    policy.for_each_pair(
        mdp, s, [&](Index pair, double) { entries += std::ssize(mdp.get_successors(pair)); });
  }
  // A policy that mixes actions has longer rows than the model.
  mdp.require_memory(
      std::max(mdp.estimate_chain_bytes(),
               static_cast<double>(300 * mdp.states) +
                   24 * std::min(static_cast<double>(entries), std::pow(mdp.states, 2))));
  mdp.work->charge(1000 + 3 * (entries + 2 * mdp.states));
  Matrix matrix;
  matrix.reserve(mdp.states, entries);
  std::vector<Index> entry_index(policy.is_deterministic() ? 0 : mdp.states, -1);
  for (Index s = 0; s < mdp.states; ++s) {
    double ending = 0;
    bool moves = false;
    policy.for_each_pair(mdp, s, [&](Index pair, double probability) {
      moves = true;
      for (Index i = mdp.first_outcome[pair]; i < mdp.first_outcome[pair + 1]; ++i) {
        const State next = mdp.next[i];
        const double weight = mdp.discount * probability * mdp.probability[i];
        if (next == s) continue;
        if (next == mdp.states) {
          ending += weight;
        } else if (policy.is_deterministic()) {
          matrix.add(next, weight);
        } else {
          matrix.accumulate(next, weight, entry_index);
        }
      }
    });
    matrix.end_row(moves ? mdp.discount_gap + ending : 1);
  }
  return matrix;
}

/// Whether a class is never left, by discounting or otherwise.
inline bool is_closed(const Matrix& matrix, const Components& classes, Index k) {
  for (const State s : classes.members[k]) {
    if (matrix.deficit[s] > 0) return false;
    for (const State next : matrix.columns[s]) {
      if (classes.index_of[next] != k) return false;
    }
  }
  return true;
}

/// Added to each pivot of an elimination, so that underflow cannot make one 0.
inline constexpr double min_pivot = 1e-250;

/// Solves one matrix for any number of right-hand sides.
class LinearSolver {
 public:
  virtual ~LinearSolver() = default;
  /// Replaces b by x. An iterative method aims at a residual of `target` in the sup norm, and
  /// returns false if it stalls.
  virtual bool solve(Vector& b, double target) = 0;

 protected:
  /// The residual that rounding x to doubles leaves.
  static double get_attainable_residual(const Vector& x) {
    return 4 * epsilon * compute_sup_norm(x);
  }

  /// Whether x is small enough for its rounding to leave a useful reduction of the residual.
  static bool is_accurate(const Vector& x, double initial_residual) {
    return are_all_finite(x) && get_attainable_residual(x) <= initial_residual / 100;
  }
};

}  // namespace planners
