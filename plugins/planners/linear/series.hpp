// Solves (I - γP) x = b from the terms b, γPb, (γP)²b, ... In a chain that never ends, a constant c
// in b is worth exactly c / (1 - γ), and the rest fades as fast as the chain mixes, whatever γ is.
// Where every step may end, the constant part is nearly separable in the same way.
#pragma once

#include <utility>

#include "conjugate_residuals.hpp"
#include "transitions.hpp"

namespace planners {

class NeumannSeries {
 public:
  /// One call can shrink a residual by about this factor.
  static constexpr double max_reduction = 1e-6;

  enum class Limit {
    rate,        ///< A solve fails once another solver should be quicker.
    term_count,  ///< A solve returns what 1,000 terms give, and never fails.
  };

  /// `pair_deficits` is empty, or as in Contraction.
  NeumannSeries(const Mdp& mdp, std::span<const float> pair_deficits, Limit limit)
      : mdp_(mdp),
        pair_deficits_(pair_deficits),
        limit_(limit),
        transitions_(mdp),
        term_(mdp.states + TransitionMatrix::padding),
        product_(term_) {}

  /// Replaces b by x, aiming at a residual of `target`. On failure, x is a partial sum.
  bool solve(const Policy& policy, Vector& b, double target) {
    transitions_.set_policy(policy);
    const double scale = compute_sup_norm(b);
    mean_ = 0;
    if (scale == 0) return true;
    target = std::max(target, max_reduction * scale);
    if (!pair_deficits_.empty()) gather_deficits(policy);
    // Beside long rows, work on vectors is free.
    const bool is_dense = mdp_.get_mean_row_length() >= 200;
    return is_dense && limit_ == Limit::rate && mdp_.discount < 1 && deficits_.empty()
               ? combine_terms(b, target)
               : sum_terms(b, scale, target / scale);
  }

  /// See TransitionMatrix::refresh_rows.
  void refresh_rows(Index begin, Index end) { transitions_.refresh_rows(begin, end); }

  /// False only if the last policy's chain never ends.
  [[nodiscard]] bool may_end() const { return transitions_.may_end(); }

  /// At γ = 1, the long-run mean of the last b, which its solution leaves out.
  [[nodiscard]] double get_mean() const { return mean_; }

 private:
  /// Adds the terms as they are, in units of `scale`.
  bool sum_terms(Vector& x, double scale, double target) {
    constexpr int rate_interval = 8;
    constexpr int max_term_count = 1000;
    // The terms for `max_reduction` that cost as much as multigrid.
    const double break_even_count = mdp_.get_mean_row_length() < 24 ? 120 : 400;
    Range range =
        parallel_reduce(mdp_.host, mdp_.states, vector_chunk_size, [&](Index begin, Index end) {
          for (Index s = begin; s < end; ++s)
            term_[s] = static_cast<float>(std::exchange(x[s], 0) / scale);
          return compute_range(std::span<const float>(term_).subspan(begin, end - begin));
        });

    double constant = 0;
    double earlier_size = infinity;
    for (int count = 0;; ++count) {
      if (!deficits_.empty()) constant += scale * deflate_term(range);
      const auto common = static_cast<float>(may_end() ? 0 : range.get_midpoint());
      const double size = may_end() ? range.get_magnitude() : range.get_radius();
      mean_ += scale * common;
      bool is_slow = count == max_term_count;
      if (limit_ == Limit::rate && count % rate_interval == 0) {
        is_slow |= !(std::log(size / earlier_size) / rate_interval * break_even_count <
                     std::log(max_reduction));
        earlier_size = size;
      }
      if (size <= target || is_slow) {
        if (mdp_.discount < 1) constant += mean_ / mdp_.discount_gap;
        mdp_.host.parallel_for(mdp_.states, vector_chunk_size, [&](Index begin, Index end) {
          for (Index s = begin; s < end; ++s)
            x[s] = scale * (x[s] + (term_[s] - common)) + constant;
        });
        return size <= target || limit_ == Limit::term_count;
      }
      range = transitions_.multiply(term_, product_, [&](Index begin, Index end) {
        return accumulate_term(x, common, begin, end);
      });
      term_.swap(product_);
    }
  }

  /// Adds the term, less its common part, to x, and makes its product the next term.
  Range accumulate_term(Vector& x, float common, Index begin, Index end) {
    const auto discount = static_cast<float>(mdp_.discount);
    for (Index s = begin; s < end; ++s) {
      x[s] += term_[s] - common;
      product_[s] = discount * (product_[s] - common);
    }
    return compute_range(std::span<const float>(product_).subspan(begin, end - begin));
  }

  /// Deflation may diverge on a chain that mixes slowly, so it is used only where a solve may fail.
  void gather_deficits(const Policy& policy) {
    if (limit_ != Limit::rate) return;
    deficits_.assign(mdp_.states, 0);
    for (Index s = 0; s < mdp_.states; ++s) {
      policy.for_each_pair(mdp_, s, [&](Index pair, double probability) {
        deficits_[s] += static_cast<float>(probability) * pair_deficits_[pair];
      });
    }
    deficit_sum_ = sum_floats(deficits_);
  }

  /// A constant c in x explains c times each row's deficit. Takes out the one that leaves the term
  /// with a sum of 0, updates its `range`, and returns c.
  double deflate_term(Range& range) {
    const auto constant = static_cast<float>(sum_floats(term_) / deficit_sum_);
    for (Index s = 0; s < mdp_.states; ++s) term_[s] -= constant * deficits_[s];
    range = compute_range<float>(term_);
    return constant;
  }

  static double sum_floats(const std::vector<float>& x) {
    std::array<double, 8> sums{};
    std::size_t i = 0;
    for (; i + sums.size() <= x.size(); i += sums.size()) {
      for (std::size_t lane = 0; lane < sums.size(); ++lane) sums[lane] += x[i + lane];
    }
    for (; i < x.size(); ++i) sums[0] += x[i];
    return std::accumulate(sums.begin(), sums.end(), 0.0);
  }

  /// Finds the combination of the terms that leaves the least residual.
  bool combine_terms(Vector& x, double target) {
    constexpr std::size_t restart_length = 50;
    Vector residual = std::exchange(x, Vector(mdp_.states, 0.0));
    const auto propose_constant = [&](Vector& direction, Vector& product) {
      std::ranges::fill(direction, 1.0);
      std::ranges::fill(product, mdp_.discount_gap);
    };
    double size = compute_sup_norm(residual);
    const auto propose_residual = [&](Vector& direction, Vector& product) {
      for (Index s = 0; s < mdp_.states; ++s)
        direction[s] = term_[s] = static_cast<float>(residual[s] / size);
      transitions_.multiply(term_, product_, [&](Index begin, Index end) {
        for (Index s = begin; s < end; ++s) product[s] = direction[s] - mdp_.discount * product_[s];
        return Range{};
      });
    };
    for (double previous_size = infinity; size < previous_size / 10;) {
      previous_size = size;
      for (std::size_t k = 0; k < restart_length; ++k) {
        if (k == 0 && !may_end()) {
          steps_.take_step(k, x, residual, propose_constant);
        } else {
          steps_.take_step(k, x, residual, propose_residual);
        }
        size = compute_sup_norm(residual);
        if (size <= target) return true;
      }
    }
    return false;
  }

  const Mdp& mdp_;
  std::span<const float> pair_deficits_;
  Limit limit_;
  double mean_ = 0, deficit_sum_ = 0;
  TransitionMatrix transitions_;
  std::vector<float> term_, product_, deficits_;
  ConjugateResiduals steps_;
};

}  // namespace planners
