// Compares a planner's result with the reference.
#pragma once

#include <optional>
#include <string>

#include "planner_library.hpp"
#include "reference.hpp"

namespace planner_tests::structured {

/// A description of the first violation, or nullopt if there is none.
using Violation = std::optional<std::string>;

/// Requires |value - expected| <= error_bound + allowance in every state. A non-finite expected
/// value must be matched exactly, unless the bound is infinite. A converged result must also have a
/// bound that the documentation calls converged, at the default tolerance.
Violation check_bound(const PlannerResult& result, const ReferenceValues& expected);

/// Requires a legal action in every non-terminal state, and -1 in the others.
Violation check_actions(const CompiledModel& model, const PlannerResult& result);

/// Requires that the reported actions are legal, and earn the values within the bound.
Violation check_policy(const CompiledModel& model, const rlhost_criterion& criterion,
                       const PlannerResult& result);

/// Requires every value to be within the range that the extreme rewards allow, and within the
/// family's range of returns, whatever the bound. The tolerance is the rounding of those limits.
Violation check_range(const CompiledModel& model, const rlhost_criterion& criterion,
                      const PlannerResult& result);

}  // namespace planner_tests::structured
