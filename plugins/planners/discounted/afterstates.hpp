// In many models with long rows, pairs share an afterstate, such as the stock after ordering, and
// so a row. A sweep then needs each such row once. Rows are matched by a few samples, so a match
// may be false: this only steers a method, and a full sweep certifies its result.
#pragma once

#include <unordered_map>

#include <rlhost/random.hpp>

#include "../core/backup.hpp"

namespace planners {

class Afterstates {
 public:
  explicit Afterstates(const Mdp& mdp) : mdp_(mdp), row_index_(mdp.pairs()) {
    mdp.host.parallel_for(mdp.pairs(), 1024, [&](Index begin, Index end) {
      for (Index pair = begin; pair < end; ++pair) row_index_[pair] = hash_row(pair);
    });
    std::unordered_map<std::uint64_t, std::size_t> row_indices;
    for (Index pair = 0; pair < mdp.pairs() && has_shared_rows(); ++pair) {
      const auto [entry, is_new] =
          row_indices.try_emplace(row_index_[pair], representatives_.size());
      if (is_new) representatives_.push_back(pair);
      row_index_[pair] = entry->second;
    }
  }

  /// Whether there are few enough to be of use.
  [[nodiscard]] bool has_shared_rows() const {
    return 3 * representatives_.size() <= row_index_.size();
  }

  /// Like `improve_policy`, for a model without stops.
  Residual improve_policy(Answer& answer, Vector& residuals) const {
    mdp_.work->charge(std::ssize(representatives_) * mdp_.get_mean_row_length() + 2 * mdp_.pairs());
    const Vector& values = answer.values.relative;
    Vector expected(representatives_.size());
    mdp_.host.parallel_for(std::ssize(representatives_), 1 + (1 << 16) / mdp_.get_mean_row_length(),
                           [&](Index begin, Index end) {
                             for (Index k = begin; k < end; ++k)
                               expected[k] =
                                   compute_drift(mdp_, representatives_[k], values.data(), 0).value;
                           });
    const double error = epsilon * static_cast<double>(mdp_.get_mean_row_length()) *
                         compute_range<double>(expected).get_magnitude();
    Residual found;
    for (Index s = 0; s < mdp_.states; ++s) {
      if (mdp_.terminal(s)) continue;
      const double decay = (1 - mdp_.discount) * answer.values[s];
      double* row = answer.advantages + mdp_.first_pair[s];
      for (Index pair = mdp_.first_pair[s]; pair < mdp_.first_pair[s + 1]; ++pair) {
        answer.advantages[pair] =
            mdp_.reward[pair] - decay + mdp_.discount * (expected[row_index_[pair]] - values[s]);
      }
      const double* best = std::max_element(row, answer.advantages + mdp_.first_pair[s + 1]);
      if (*best > row[answer.choices[s]] + 2 * error) {
        answer.choices[s] = static_cast<std::int32_t>(best - row);
        ++found.change_count;
      }
      found.include({residuals[s] = row[answer.choices[s]], error}, values[s]);
    }
    return found;
  }

 private:
  [[nodiscard]] std::uint64_t hash_row(Index pair) const {
    const Index length = std::ssize(mdp_.get_successors(pair));
    std::uint64_t hash = length;
    for (const Index offset : {Index{0}, length / 2, length - 1}) {
      const Index i = mdp_.first_outcome[pair] + offset;
      hash = rlhost::mix(hash + std::bit_cast<std::uint64_t>(mdp_.probability[i])) + mdp_.next[i];
    }
    return hash;
  }

  const Mdp& mdp_;
  std::vector<std::uint64_t> row_index_;
  std::vector<Index> representatives_;
};

}  // namespace planners
