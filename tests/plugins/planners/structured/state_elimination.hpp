// Subtraction-free sparse elimination of a Markov chain (Grassmann, Taksar and Heyman).
#pragma once

#include <vector>

#include "wide_float.hpp"

namespace planner_tests::structured {

using WideVector = std::vector<WideFloat>;

struct Transition {
  int state;
  WideFloat probability;
};

/// A state's transitions to other states, ascending and positive. Its self-loop is implicit.
struct ChainRow {
  std::vector<Transition> transitions;
  WideFloat exit_probability;
};

/// Eliminates states in Markowitz order, so the cost does not depend on their numbering. One state
/// of each recurrent class, its root, is left with no transition and is not eliminated.
///
/// By the matrix-tree theorem a solution is a ratio of sums of products with one factor from each
/// row, so a relative error e in one row changes it by at most 2e of its value for the right-hand
/// side |b|. Each operation perturbs one row by at most 2^-123. Up to 2^32 operations therefore
/// stay within `relative_error`, whatever the condition number.
class StateElimination {
 public:
  static constexpr double relative_error = 0x1p-90;

  /// A recurrent class has its root among the `preferred_roots`, if it contains any.
  explicit StateElimination(std::vector<ChainRow> rows,
                            const std::vector<int>& preferred_roots = {});

  [[nodiscard]] const std::vector<int>& get_roots() const { return roots_; }

  /// Forward substitution. A root's element of the result is the expected sum of `rewards` over
  /// one return to that root.
  [[nodiscard]] WideVector reduce_rewards(WideVector rewards) const;

  /// Back substitution, on a result of reduce_rewards whose elements at the roots have been
  /// replaced by boundary values. Returns the expected reward until the exit or a root, plus the
  /// expected boundary value.
  [[nodiscard]] WideVector substitute_back(WideVector values) const;

  /// For each root, the state of its class with the largest stationary probability. The root itself
  /// is kept if it is within a factor of 16.
  [[nodiscard]] std::vector<int> find_frequent_states() const;

 private:
  struct Pivot {
    int state;
    WideFloat expected_visits;         ///< 1 / (1 - the self-loop probability).
    std::vector<Transition> incoming;  ///< From the states that were not yet eliminated.
  };
  struct Workspace;

  void eliminate_state(int state, Workspace& workspace);

  std::vector<ChainRow> rows_;
  std::vector<Pivot> pivots_;
  std::vector<int> roots_;
};

}  // namespace planner_tests::structured
