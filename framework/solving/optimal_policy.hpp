// Converts a planner's solution to a policy that mixes tied actions and attains its values.
#pragma once

#include <vector>

#include "framework/solving/solve.hpp"

namespace rlhost::framework {

/// Returns [stage][pair] probabilities that attain `optimum`'s values within the error bounds.
///
/// A tie bounds the loss of one step only, so `evaluator` evaluates each mixture. A state in which
/// it fails is narrowed to its exact ties, and then to the planner's own action. A mixture that
/// cannot be evaluated fails in every state. Without ties, nothing is evaluated.
std::vector<double> make_optimal_policy_table(const Solution& optimum, const Agent& evaluator);

}  // namespace rlhost::framework
