// Minimal residual steps along multigrid cycles. Of the iterative solvers it is the quickest with a
// discount, but it can stagnate on a chain with a strong drift and long episodes.
#pragma once

#include "hierarchy.hpp"

namespace planners {

/// Starts with sweeps alone, and adds the hierarchy if they converge slowly.
class Multigrid final : public LinearSolver {
 public:
  Multigrid(Matrix matrix, WorkMeter& work)
      : finest_(std::move(matrix), Level::Cycle::krylov), work_(work) {}

  /// Fails if a whole restart cycle does not halve the 2-norm of the residual.
  bool solve(Vector& b, double target) override {
    Vector residual = std::exchange(b, Vector(b.size(), 0.0));
    const double initial_norm = compute_sup_norm(residual);
    while (compute_sup_norm(residual) > std::max(target, get_attainable_residual(b))) {
      const bool had_hierarchy = finest_.has_hierarchy();
      const double initial_square = dot(residual, residual);
      double square = initial_square;
      for (std::size_t k = 0; k < restart_length && compute_sup_norm(residual) > target; ++k) {
        work_.charge((had_hierarchy ? 10 : 4) * finest_.get_product_work());
        finest_.take_step(k, b, residual);
        const double previous_square = std::exchange(square, dot(residual, residual));
        if (!had_hierarchy && k > 0 && !(square < 0.4 * previous_square)) {
          finest_.build_hierarchy();
          break;
        }
      }
      if (had_hierarchy && !(square < 0.25 * initial_square) &&
          !(compute_sup_norm(residual) <= target)) {
        return false;
      }
    }
    return is_accurate(b, initial_norm);
  }

 private:
  static constexpr std::size_t restart_length = 8;

  Level finest_;
  WorkMeter& work_;
};

}  // namespace planners
