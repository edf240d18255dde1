// A table of estimates, each of which moves towards the targets that it is given:
//
//   estimate ← estimate + α (target − estimate)
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <rlhost/parameters.hpp>
#include <rlhost/schedule.hpp>
#include <rlhost/task.hpp>

#include "exploration.hpp"

namespace common {

/// The parameters, for one run and across lanes alike.
struct EstimateParameters {
  rlhost::Schedule step_size{0.1};
  double initial_value = 0;

  void declare(rlhost::Parameters& p) {
    p.add("step_size", step_size, "The step size α").range(0, 1);
    p.add("initial_value", initial_value, "The first estimate of every value").range(-1e100, 1e100);
  }
};

/// A row for each state. Cells are numbered row by row.
class Estimates : public EstimateParameters {
 public:
  void prepare(rlhost::Task& task, int columns) {
    columns_ = columns;
    values_.assign(task.reserve(task.states(), columns), initial_value);
    alpha_ = rlhost::Rate(step_size, task, columns);
  }

  [[nodiscard]] std::int64_t size() const { return std::ssize(values_); }
  [[nodiscard]] std::int64_t cell(std::int64_t state, int column) const {
    return state * columns_ + column;
  }
  double& operator[](std::int64_t cell) { return values_[cell]; }
  double operator[](std::int64_t cell) const { return values_[cell]; }
  std::span<double> row(std::int64_t state) { return {&values_[state * columns_], width()}; }
  [[nodiscard]] std::span<const double> row(std::int64_t state) const {
    return {&values_[state * columns_], width()};
  }

  /// Counts an update of the cell, and returns its α.
  RLHOST_INLINE double next_step_size(std::int64_t cell) {
    const double alpha = alpha_.next(cell);
    count_update();
    return alpha;
  }
  void count_update() { ++updates_; }
  RLHOST_INLINE void update(std::int64_t cell, double target) {
    // Read before any store, which a load may have to wait for.
    double& estimate = values_[cell];
    const double old = estimate;
    estimate = old + next_step_size(cell) * (target - old);
  }
  void end_episode() { alpha_.end_episode(); }
  /// Call it after each step's updates.
  RLHOST_INLINE void count(const rlhost::Transition& step) {
    if (step_size.per == rlhost::Schedule::Per::episode && step.ended()) end_episode();
  }

  [[nodiscard]] std::int64_t updates() const { return updates_; }

 private:
  [[nodiscard]] std::size_t width() const { return static_cast<std::size_t>(columns_); }

  std::vector<double> values_;
  std::int64_t columns_ = 0;
  std::int64_t updates_ = 0;
  rlhost::Rate alpha_;
};

}  // namespace common
