// Gaussian elimination for small chains. Each pivot is summed from its row and not found by
// subtraction (Grassmann, Taksar and Heyman, 1985), so it stays accurate however rare the exit.
#pragma once

#include "matrix.hpp"

namespace planners {

class DenseElimination final : public LinearSolver {
 public:
  explicit DenseElimination(const Matrix& matrix)
      : size_(matrix.size()), factors_(size_ * size_, 0.0) {
    Vector deficit = matrix.deficit;
    std::vector<Index> row_end(size_);  // Zeros past it are skipped, so a band costs little.
    for (Index i = 0; i < size_; ++i) {
      double* row = &factors_[i * size_];
      Index end = i + 1;
      for (Index entry = matrix.begin(i); entry < matrix.end(i); ++entry) {
        row[matrix.get_column(entry)] += matrix.weights[entry];
        end = std::max<Index>(end, matrix.get_column(entry) + 1);
      }
      for (Index k = 0; k < i; ++k) {
        if (row[k] == 0) continue;
        const double* pivot_row = &factors_[k * size_];
        const double multiple = row[k] /= pivot_row[k];
        for (Index j = k + 1; j < row_end[k]; ++j) row[j] += multiple * pivot_row[j];
        deficit[i] += multiple * deficit[k];
        end = std::max(end, row_end[k]);
      }
      row[i] = std::accumulate(row + i + 1, row + end, deficit[i] + min_pivot);
      row_end[i] = end;
    }
  }

  bool solve(Vector& b, double /*target*/) override {
    for (Index i = 0; i < size_; ++i) {
      const double* row = &factors_[i * size_];
      b[i] = std::inner_product(row, row + i, b.data(), b[i]);
    }
    for (Index i = size_; i-- > 0;) {
      const double* row = &factors_[i * size_];
      b[i] = std::inner_product(row + i + 1, row + size_, b.data() + i + 1, b[i]) / row[i];
    }
    return true;
  }

 private:
  Index size_;
  Vector factors_;
};

}  // namespace planners
