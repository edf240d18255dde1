// Least-squares TD (Bradtke and Barto, 1996; Sutton and Barto, section 9.8). Over all steps so far,
//
//   A = Σ x (x − γ x′)ᵀ        b = Σ R x        w = (A + ridge × I)⁻¹ b
//
// The book updates the inverse on every step. Here a step only adds to the sums, which is cheap for
// binary features, and the system is solved when values are read. Most tiles are never entered, so
// a binary feature gets its row and column when it is first on.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include <Eigen/Core>
#include <Eigen/LU>

#include "outer_products.hpp"
#include "prediction.hpp"

namespace approximation {

struct Lstd : Prediction {
  static constexpr auto name = "lstd";
  static constexpr auto help = "Solves for the linear TD fixed point of all the steps seen so far";
  static constexpr std::int32_t most_rows = 4096;
  static constexpr std::int32_t unseen = -1;

  common::FeatureChoice choice;
  double ridge = 1e-3;

  common::Features features;
  std::vector<std::int32_t> row_of;  ///< For each feature.
  std::int32_t rows = 0;             ///< In use; `a` and `b` grow by doubling.
  Matrix a;
  Eigen::VectorXd b;
  OuterProducts waiting;  ///< The rest of A, for features that are not binary.
  mutable Eigen::VectorXd w;
  mutable FeatureVector asked;
  mutable bool solved = true;

  void declare(rlhost::Parameters& p) {
    Prediction::declare(p);
    p.add("features", choice, "The features of an observation");
    p.add("ridge", ridge, "Added to the matrix's diagonal, so that features may be redundant")
        .range(1e-12, 1e100);
  }

  void prepare(rlhost::Task& task) {
    Prediction::prepare(task);
    features = {choice, task};
    if (features.active() == 0 && features.size() > most_rows) throw_too_many();
    task.reserve(largest_size(), largest_size());
    row_of.assign(task.reserve(features.size()), unseen);
    if (features.active() == 0) {
      waiting.prepare(features.by_state() ? task.states() : 0, features.size(), task);
    }
    x.prepare(features);
    asked = features.blank();
  }

  int act(const rlhost::Observation& observation, rlhost::Random& random) {
    if (observation.first) encode(observation, x.now());
    return behaviour.act(observation, random);
  }

  void learn(const rlhost::Transition& step, rlhost::Random& /*random*/) {
    if (!step.terminated) encode(step.next, x.next());
    // Adds x − γ x′ to a row.
    const auto add_difference = [&](double* row) {
      x.now().each([&](std::int32_t j, double value) { row[row_of[j]] += value; });
      if (step.terminated) return;
      x.next().each([&](std::int32_t j, double value) { row[row_of[j]] -= discount * value; });
    };
    if (features.active() > 0) {
      for (const std::int32_t i : x.now().ones) add_difference(&a(row_of[i], 0));
    } else {
      add_difference(waiting.open(step.state, x.now().values, a));
    }
    x.now().each([&](std::int32_t i, double value) { b[row_of[i]] += step.reward * value; });
    x.advance();
    solved = false;
  }

  [[nodiscard]] double state_value(const rlhost::Observation& observation) const {
    if (!solved) {
      Matrix system = a.topLeftCorner(rows, rows);
      waiting.add_to(system);
      system.diagonal().array() += ridge;
      w = system.partialPivLu().solve(b.head(rows));
      solved = true;
    }
    features.encode(observation, asked);
    double sum = 0;
    asked.each([&](std::int32_t i, double value) {
      if (row_of[i] != unseen && row_of[i] < w.size()) sum += w[row_of[i]] * value;
    });
    return sum;
  }

  void encode(const rlhost::Observation& observation, FeatureVector& into) {
    features.encode(observation, into);
    if (rows == features.size()) return;
    into.each([&](std::int32_t i, double /*value*/) {
      if (row_of[i] != unseen) return;
      if (rows == b.size()) grow();
      row_of[i] = rows++;
    });
  }

  void grow() {
    if (rows == most_rows) throw_too_many();
    const std::int32_t size = std::min(2 * rows + 64, largest_size());
    a.conservativeResizeLike(Matrix::Zero(size, size));
    b.conservativeResizeLike(Eigen::VectorXd::Zero(size));
  }

  [[nodiscard]] std::int32_t largest_size() const { return std::min(features.size(), most_rows); }

  [[noreturn]] static void throw_too_many() {
    throw rlhost::Invalid("features", rlhost::text("its matrix allows ", most_rows,
                                                   " features in use: choose coarser ones"));
  }
};

}  // namespace approximation
