// Converts a Matrix to an rlhost::Model. Canonical rows that are in order already have that layout,
// and are not copied.
#pragma once

#include <algorithm>
#include <memory>
#include <numeric>

#include <rlhost/model.hpp>

#include "matrix.hpp"

namespace table {

class ArrayModel : public rlhost::Model {
 public:
  explicit ArrayModel(std::shared_ptr<const Matrix> matrix)
      : matrix_(std::move(matrix)), observation_(matrix_->states), start_(matrix_->states + 1U) {
    std::iota(observation_.begin(), observation_.end(), 0);
    for (const auto& [s, start_probability] : matrix_->start) start_[s] = start_probability;
    states = matrix_->states;
    observation = observation_.data();
    start = start_.data();
    first_pair = matrix_->first_pair.data();
    action = matrix_->action.data();
    if (matrix_->canonical && matrix_->is_in_order()) {
      reward = matrix_->arrays.reward.data();
      first_outcome = matrix_->arrays.first_outcome.data();
      next = matrix_->arrays.next_state.data();
      probability = matrix_->arrays.probability.data();
    } else {
      copy_rows();
    }
  }

 private:
  using Successors = std::vector<std::pair<std::int32_t, double>>;

  /// Lists a row's distinct successors in ascending order, and returns its expected reward.
  double canonicalise_row(std::int64_t row, Successors& successors) const {
    successors.clear();
    double sum = 0;
    // Rewards are summed as offsets from the first, so that the mean of equal rewards is exact.
    double base = 0;
    double mean_offset = 0;
    matrix_->for_each_outcome(row, [&](const Matrix::Outcome& outcome) {
      if (successors.empty()) base = outcome.reward;
      successors.emplace_back(outcome.terminated ? states : outcome.next_state,
                              outcome.probability);
      sum += outcome.probability;
      mean_offset += outcome.probability * (outcome.reward - base);
    });
    if (Matrix::rounds_to_one(sum, std::ssize(successors))) sum = 1;
    if (!std::ranges::is_sorted(successors)) std::ranges::sort(successors);
    std::size_t unique_count = 0;
    for (std::size_t i = 0; i < successors.size(); ++i) {
      const auto [successor, successor_probability] = successors[i];
      if (unique_count == 0 || successors[unique_count - 1].first != successor)
        successors[unique_count++] = {successor, 0};
      successors[unique_count - 1].second +=
          sum == 1 ? successor_probability : successor_probability / sum;
    }
    successors.resize(unique_count);
    return base + mean_offset / sum;
  }

  /// Calls visit(pair, row, scratch) for each pair, on all threads.
  template <class Visit>
  void for_each_pair(Visit visit) const {
    matrix_->host.parallel_for(pairs(), matrix_->get_chunk_size(),
                               [&](std::int64_t begin, std::int64_t end) {
                                 Successors successors;
                                 for (std::int64_t pair = begin; pair < end; ++pair)
                                   visit(pair, matrix_->get_row(pair), successors);
                               });
  }

  void copy_rows() {
    const Arrays& arrays = matrix_->arrays;
    const bool canonical = matrix_->canonical;
    reward = reward_.allocate(pairs());
    first_outcome = first_outcome_.allocate(pairs() + 1);
    first_outcome_[0] = 0;
    for_each_pair([&](std::int64_t pair, std::int64_t row, Successors& successors) {
      reward_[pair] = canonical ? arrays.reward[row] : canonicalise_row(row, successors);
      first_outcome_[pair + 1] = canonical
                                     ? arrays.get_row_begin(row + 1) - arrays.get_row_begin(row)
                                     : std::ssize(successors);
    });
    std::partial_sum(first_outcome, first_outcome + pairs() + 1, first_outcome_.get());
    matrix_->host.require_memory(12 * static_cast<double>(outcomes()), "the model");
    next = next_.allocate(outcomes());
    probability = probability_.allocate(outcomes());
    for_each_pair([&](std::int64_t pair, std::int64_t row, Successors& successors) {
      std::int64_t outcome_index = first_outcome[pair];
      if (canonical) {
        for (std::int64_t i = arrays.first_outcome[row]; outcome_index < first_outcome[pair + 1];
             ++i, ++outcome_index) {
          next_[outcome_index] = arrays.next_state[i];
          probability_[outcome_index] = arrays.probability[i];
        }
        return;
      }
      canonicalise_row(row, successors);
      for (const auto& [successor, successor_probability] : successors) {
        next_[outcome_index] = successor;
        probability_[outcome_index++] = successor_probability;
      }
    });
  }

  /// An uninitialised array, so that the worker threads are the first to touch its pages.
  template <class T>
  struct Buffer {
    std::unique_ptr<T[]> data;  // NOLINT(*-c-arrays)

    T* allocate(std::int64_t count) {
      data.reset(new T[count]);
      return get();
    }
    [[nodiscard]] T* get() const { return data.get(); }
    T& operator[](std::int64_t i) const { return data[i]; }
  };

  std::shared_ptr<const Matrix> matrix_;
  std::vector<std::int64_t> observation_;
  std::vector<double> start_;
  Buffer<std::int64_t> first_outcome_;
  Buffer<std::int32_t> next_;
  Buffer<double> reward_, probability_;
};

}  // namespace table
