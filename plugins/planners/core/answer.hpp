// Values, policies, and the answer that a planner builds from them.
#pragma once

#include "mdp.hpp"

namespace planners {

/// For each state, the rank of one of its pairs, or `stop_choice`.
using Choices = std::vector<std::int32_t>;
inline constexpr std::int32_t stop_choice = -1;

/// V(s) = offset + relative[s]. Near γ = 1 the values are huge and their differences are not, and a
/// residual is only as accurate as those differences. The last entry is the end of the episode.
struct Values {
  explicit Values(Index states) : relative(states + 1, 0.0) {}

  Vector relative;
  double offset = 0;

  [[nodiscard]] double operator[](Index s) const { return offset + relative[s]; }
  [[nodiscard]] bool is_finite(Index s) const { return std::isfinite(relative[s]); }

  /// The largest finite |V(s)|.
  [[nodiscard]] double get_magnitude() const {
    const Range range = compute_range<double>(relative);
    if (std::isfinite(range.get_radius()))
      return Range{offset + range.low, offset + range.high}.get_magnitude();
    double largest = 0;
    for (Index s = 0; s < std::ssize(relative); ++s) {
      largest = std::max(largest, is_finite(s) ? std::abs((*this)[s]) : 0);
    }
    return largest;
  }

  /// Adds a step to each finite value, and moves what they then have in common into the offset.
  /// Returns the range of the steps.
  Range add(const Mdp& mdp, const Vector& step) {
    struct Ranges {
      Range steps, values;
      void merge(const Ranges& other) {
        steps.merge(other.steps);
        values.merge(other.values);
      }
    };
    const Ranges ranges =
        parallel_reduce(mdp.host, mdp.states, vector_chunk_size, [&](Index begin, Index end) {
          Ranges found;
          for (Index s = begin; s < end; ++s) {
            if (!is_finite(s) || mdp.terminal(s)) continue;
            found.steps.include(step[s]);
            found.values.include(relative[s] += step[s]);
          }
          return found;
        });
    const double common = ranges.values.get_midpoint();
    if (mdp.discount < 1 && std::abs(common) > 4 * ranges.values.get_radius()) {
      offset += common;
      for (Index s = 0; s <= mdp.states; ++s) {
        relative[s] = mdp.terminal(s) ? -offset : relative[s] - common;
      }
    }
    return ranges.steps;
  }
};

/// A view of a deterministic policy, or of a probability for each pair.
class Policy {
 public:
  Policy(const Choices& choices) : choices_(choices.data()) {}  // NOLINT(*-explicit-*)
  explicit Policy(const double* probabilities) : probabilities_(probabilities) {}

  [[nodiscard]] bool is_deterministic() const { return probabilities_ == nullptr; }

  [[nodiscard]] std::span<const std::int32_t> get_choices(Index begin, Index end) const {
    return {choices_ + begin, choices_ + end};
  }

  /// Calls visit(pair, probability) for each pair that it takes in a state: none if it stops.
  template <class Visit>
  [[gnu::always_inline]] void for_each_pair(const Mdp& mdp, Index s, const Visit& visit) const {
    if (is_deterministic()) {
      if (choices_[s] != stop_choice) visit(mdp.first_pair[s] + choices_[s], 1.0);
      return;
    }
    for (Index pair = mdp.first_pair[s]; pair < mdp.first_pair[s + 1]; ++pair) {
      if (probabilities_[pair] > 0) visit(pair, probabilities_[pair]);
    }
  }

 private:
  const std::int32_t* choices_ = nullptr;
  const double* probabilities_ = nullptr;
};

/// The certified error of some values.
struct Accuracy {
  double bound = infinity;
  bool at_precision = false;  ///< Rounding, and not the method, keeps the bound from shrinking.
};

/// Values, a policy that earns them, and the method that found them. A method may be interrupted at
/// any call that charges work, so it keeps `accuracy` true of `values` across those calls.
struct Answer {
  /// Starts at 0 and each state's first action.
  Answer(const Mdp& mdp, double* pair_storage)
      : values(mdp.states), choices(mdp.states), advantages(pair_storage) {
    for (Index s = 0; s < mdp.states; ++s) choices[s] = mdp.terminal(s) ? stop_choice : 0;
  }

  Values values;
  Choices choices;
  double* advantages;  ///< [pair] Q(s, a) - V(s). Borrowed, as it is the size of the model's rows.
  Vector gains;        ///< Under the average criterion, with an entry for the end.
  Accuracy accuracy;
  Index iterations = 0;
  /// The values are a sweeping method's iterate, which need not be those of any policy.
  bool is_iterate = false;
  const char* method = "";
};

}  // namespace planners
