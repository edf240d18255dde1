// Symmetric Gauss-Seidel sweeps over a chain's matrix, as the smoother of a multigrid cycle. They
// are bound by memory traffic, so the two triangles are stored apart and each pass reads only one.
#pragma once

#include "matrix.hpp"

namespace planners {

/// The entries on one side of the diagonal.
class Triangle {
 public:
  enum class Side { lower, upper };

  Triangle(const Matrix& matrix, Side side) : lengths_(matrix.size()) {
    const auto is_kept = [&](Index s, Index i) {
      return (matrix.get_column(i) < s) == (side == Side::lower);
    };
    Index count = 0;
    for (Index s = 0; s < matrix.size(); ++s) {
      for (Index i = matrix.begin(s); i < matrix.end(s); ++i) lengths_[s] += is_kept(s, i) ? 1 : 0;
      count += lengths_[s];
    }
    columns_.reserve(count);
    weights_.reserve(count);
    for (Index s = 0; s < matrix.size(); ++s) {
      for (Index i = matrix.begin(s); i < matrix.end(s); ++i) {
        if (!is_kept(s, i)) continue;
        columns_.push_back(matrix.get_column(i));
        weights_.push_back(matrix.weights[i]);
      }
    }
  }

  /// Calls visit(s, the product of row s with x) for each row in order. `visit` may write x.
  template <class Visit>
  void multiply_forward(const Vector& x, const Visit& visit) const {
    for (Index s = 0, begin = 0; s < std::ssize(lengths_); begin += lengths_[s++])
      visit(s, multiply_row(begin, lengths_[s], x.data()));
  }
  template <class Visit>
  void multiply_backward(const Vector& x, const Visit& visit) const {
    for (Index s = std::ssize(lengths_), begin = std::ssize(weights_); s-- > 0;)
      visit(s, multiply_row(begin -= lengths_[s], lengths_[s], x.data()));
  }

 private:
  [[nodiscard, gnu::always_inline]] double multiply_row(Index begin, Index length,
                                                        const double* x) const {
    const auto get_term = [&](Index i) { return weights_[begin + i] * x[columns_[begin + i]]; };
    // Most rows are this short, and a loop would cost more than their terms.
    if (length == 1) return get_term(0);
    if (length == 2) return get_term(0) + get_term(1);
    double sum = 0;
    for (Index i = 0; i < length; ++i) sum += get_term(i);
    return sum;
  }

  std::vector<State> lengths_, columns_;
  Vector weights_;
};

class GaussSeidel {
 public:
  explicit GaussSeidel(const Matrix& matrix)
      : lower_(matrix, Triangle::Side::lower),
        upper_(matrix, Triangle::Side::upper),
        inverse_diagonal_(matrix.size()),
        partial_sums_(matrix.size()) {
    for (Index s = 0; s < matrix.size(); ++s) inverse_diagonal_[s] = 1 / matrix.get_diagonal(s);
  }

  /// A sweep from x = 0.
  void sweep_forward(const Vector& b, Vector& x) {
    lower_.multiply_forward(x, [&](Index s, double sum) {
      x[s] = (partial_sums_[s] = b[s] + sum) * inverse_diagonal_[s];
    });
  }

  /// Calls visit(s, residual) for each row, after the forward sweep.
  template <class Visit>
  void for_each_residual(const Vector& x, const Visit& visit) const {
    upper_.multiply_forward(x, visit);
  }

  /// Adds get_correction(s) to each x[s], between the forward and the backward sweep.
  template <class GetCorrection>
  void correct(const Vector& b, Vector& x, const GetCorrection& get_correction) {
    lower_.multiply_forward(x, [&](Index s, double sum) {
      x[s] += get_correction(s);
      partial_sums_[s] = b[s] + sum;
    });
  }

  /// Also writes the product of the matrix with the result, which needs only the lower triangle.
  void sweep_backward(Vector& x, Vector& product) const {
    upper_.multiply_backward(
        x, [&](Index s, double sum) { x[s] = (partial_sums_[s] + sum) * inverse_diagonal_[s]; });
    lower_.multiply_forward(x, [&](Index s, double sum) { product[s] = partial_sums_[s] - sum; });
  }

 private:
  Triangle lower_, upper_;
  Vector inverse_diagonal_, partial_sums_;
};

}  // namespace planners
