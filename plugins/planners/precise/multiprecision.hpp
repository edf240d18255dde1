// The last resort for a shortest path problem whose best policy takes more than about 1e22 steps,
// as the time to failure of a redundant system does: policy iteration in 320-bit arithmetic.
#pragma once

#include <optional>

#include "values.hpp"

namespace planners {

struct Enclosure {
  Choices choices;
  PreciseValues values;
  Accuracy accuracy;  ///< Covers the distance to the optimum, and to the policy's own values.
};

/// Starts from a proper policy, for an undiscounted model with exact rewards. Returns nothing if
/// the factors are too large, or if episodes take more than 2^220 steps.
std::optional<Enclosure> solve_in_multiprecision(const Mdp& mdp, Choices choices);

}  // namespace planners
