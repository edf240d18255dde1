// The last resort for a fixed policy whose episodes are too long for any residual to bound its
// error.
//
// By the matrix-tree theorem a value is a ratio of polynomials with positive coefficients, in which
// each term has at most one entry from each row. So a relative change of η in one row changes it by
// at most 2η, however ill-conditioned the matrix is (O'Cinneide, 1993). An elimination that never
// subtracts makes only such changes, and its operation count bounds their sum.
#pragma once

#include "../linear/sparse_elimination.hpp"
#include "../linear/wide_float.hpp"

namespace planners {

struct BoundedValues {
  Vector values;
  double bound = infinity;
};

/// The policy's gains if `average`, and otherwise its values. Where those are infinite, `finite` is
/// 0 and the result is meaningless. The bound is infinite if the factors are too large; see
/// find_elimination_order for `max_band_work`.
inline BoundedValues evaluate_by_elimination(const Mdp& mdp, const Policy& policy,
                                             const Matrix& matrix, const Mask& finite, bool average,
                                             double max_band_work) {
  // A WideFloat takes more time and memory than a double.
  std::optional<Order> order =
      find_elimination_order(matrix, mdp.get_free_bytes() / 2, *mdp.work, max_band_work);
  if (!order || mdp.reward_error != nullptr) return {};
  // The gain is the limit of δV at a discount of 1 - δ. A chain of doubles mixes within 2^(2^42)
  // steps, so at this δ the difference from the limit is far below the smallest double.
  const WideFloat delta(1, -(std::int64_t{1} << 44));
  const SparseFactors<WideFloat> factors(matrix, *std::move(order), delta, *mdp.work,
                                         WideFloat::operation_work);
  const auto solve_part = [&](double sign) {
    std::vector<WideFloat> x(mdp.states);
    for (Index s = 0; s < mdp.states; ++s) {
      if (!finite[s]) continue;
      policy.for_each_pair(mdp, s, [&](Index pair, double probability) {
        x[s] += WideFloat(probability) * WideFloat(std::max(0.0, sign * mdp.reward[pair]));
      });
    }
    factors.solve(x);
    Vector part(mdp.states + 1, 0.0);
    for (Index s = 0; s < mdp.states; ++s)
      part[s] = finite[s] ? (average ? x[s] * delta : x[s]).to_double() : 0;
    return part;
  };
  Vector values = solve_part(1);
  const Vector losses = solve_part(-1);
  const double magnitude = compute_sup_norm(values) + compute_sup_norm(losses);
  for (Index s = 0; s < mdp.states; ++s) values[s] -= losses[s];
  // The sweep work covers the rounding in building the matrix and the right-hand sides.
  const auto rounding_count =
      static_cast<double>(factors.get_operation_count() + mdp.get_sweep_work());
  return {std::move(values), 2 * epsilon * rounding_count * magnitude};
}

/// The `max_band_work` that is worth spending to improve on `bound`, for values up to `scale`.
inline double get_fallback_band_work(double bound, double tolerance, double scale) {
  if (bound <= std::max(tolerance, 1e-11 * scale)) return 0;
  return bound <= 1e-6 * scale ? Chain::max_band_work : infinity;
}

}  // namespace planners
