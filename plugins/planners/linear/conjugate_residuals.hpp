// Generalised conjugate residuals (Eisenstat, Elman and Schultz, 1983): each step goes as far along
// a proposed direction as leaves the least residual, without undoing the earlier steps.
#pragma once

#include <array>
#include <numeric>

#include "../core/types.hpp"

namespace planners {

inline double dot(const Vector& a, const Vector& b) {
  std::array<double, 8> sums{};
  std::size_t i = 0;
  for (; i + sums.size() <= a.size(); i += sums.size()) {
    for (std::size_t lane = 0; lane < sums.size(); ++lane) sums[lane] += a[i + lane] * b[i + lane];
  }
  for (; i < a.size(); ++i) sums[0] += a[i] * b[i];
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

inline void add_multiple(Vector& to, double factor, const Vector& x) {
  for (std::size_t i = 0; i < to.size(); ++i) to[i] += factor * x[i];
}

class ConjugateResiduals {
 public:
  /// The k-th step since a restart. propose(direction, product) writes a direction and the matrix
  /// times it. The step is added to x, and what it explains is taken from the residual.
  template <class Propose>
  void take_step(std::size_t k, Vector& x, Vector& residual, const Propose& propose) {
    if (directions_.size() <= k) directions_.push_back({Vector(x.size()), Vector(x.size())});
    Direction& latest = directions_[k];
    propose(latest.x, latest.product);
    for (std::size_t j = 0; j < k; ++j) {
      const Direction& earlier = directions_[j];
      const double overlap = dot(latest.product, earlier.product) * earlier.inverse_square;
      add_multiple(latest.product, -overlap, earlier.product);
      add_multiple(latest.x, -overlap, earlier.x);
    }
    const double square = dot(latest.product, latest.product);
    latest.inverse_square = square > std::numeric_limits<double>::min() ? 1 / square : 0;
    const double length = dot(latest.product, residual) * latest.inverse_square;
    add_multiple(x, length, latest.x);
    add_multiple(residual, -length, latest.product);
  }

 private:
  struct Direction {
    Vector x, product;
    double inverse_square = 0;
  };
  std::vector<Direction> directions_;
};

}  // namespace planners
