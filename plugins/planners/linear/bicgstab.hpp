// BiCGSTAB (van der Vorst, 1992), preconditioned by a weighted multigrid cycle. It lets the
// residual grow for a while, so it converges on chains on which restarted minimal residuals
// stagnate.
#pragma once

#include <rlhost/random.hpp>

#include "hierarchy.hpp"

namespace planners {

class BiCgStab final : public LinearSolver {
 public:
  BiCgStab(Matrix matrix, WorkMeter& work)
      : shadow_(matrix.size()), finest_(std::move(matrix), Level::Cycle::weighted), work_(work) {
    work.charge(40 * finest_.get_product_work());
    finest_.build_hierarchy();
    // The first residual may be sparse, and later ones then nearly orthogonal to it.
    rlhost::Random random = rlhost::Random::seeded(0);
    for (double& element : shadow_) element = random.uniform();
  }

  /// On failure, b becomes the iterate with the smallest residual.
  bool solve(Vector& b, double target) override {
    Vector residual = std::exchange(b, Vector(b.size(), 0.0));
    Vector x = b, direction = b, product = b, step = b, step_product = b;
    const double initial_norm = compute_sup_norm(residual);
    double min_norm = initial_norm;
    double rho = 0, alpha = 0, omega = 0;
    for (int stalled_count = 0; stalled_count < max_stalled_iterations; ++stalled_count) {
      work_.charge(16 * finest_.get_product_work());
      const double next_rho = dot(shadow_, residual);
      const double beta = next_rho / std::exchange(rho, next_rho) * alpha / omega;
      if (std::isnormal(beta)) {
        for (std::size_t i = 0; i < x.size(); ++i)
          direction[i] = residual[i] + beta * (direction[i] - omega * product[i]);
      } else {
        direction = residual;  // The start, or a restart after a breakdown.
      }
      finest_.apply_cycle(direction, step, product);
      alpha = divide_or_zero(rho, dot(shadow_, product));
      add_multiple(x, alpha, step);
      add_multiple(residual, -alpha, product);
      finest_.apply_cycle(residual, step, step_product);
      omega = choose_step_length(step_product, residual);
      add_multiple(x, omega, step);
      add_multiple(residual, -omega, step_product);
      const double norm = compute_sup_norm(residual);
      if (!(norm <= min_norm / 2)) continue;
      min_norm = norm;
      stalled_count = 0;
      b = x;
      if (norm <= std::max(target, get_attainable_residual(x))) return is_accurate(x, initial_norm);
    }
    return false;
  }

 private:
  /// The iterations allowed for each halving of the residual.
  static constexpr int max_stalled_iterations = 100;

  static double divide_or_zero(double a, double b) { return std::isfinite(a / b) ? a / b : 0; }

  /// The minimal residual step, lengthened where it would be so short that the recurrence loses its
  /// accuracy (Sleijpen and van der Vorst, 1995).
  static double choose_step_length(const Vector& product, const Vector& residual) {
    constexpr double min_cosine = 0.7;
    const double overlap = dot(product, residual);
    const double square = dot(product, product);
    const double min_overlap = min_cosine * std::sqrt(square) * std::sqrt(dot(residual, residual));
    return divide_or_zero(std::copysign(std::max(std::abs(overlap), min_overlap), overlap), square);
  }

  Vector shadow_;
  Level finest_;
  WorkMeter& work_;
};

}  // namespace planners
