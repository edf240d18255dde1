#include "checker.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <format>

namespace planner_tests::structured {
namespace {

bool is_within_bound(double value, long double expected, long double bound) {
  if (std::isinf(bound)) return true;
  if (std::isnan(expected)) return std::isnan(value);
  // This accepts an infinity for a finite expected value that overflows a double.
  if (std::isinf(value)) return value == static_cast<double>(expected);
  return std::abs(value - expected) <= bound;
}

Violation check_convergence_flag(const PlannerResult& result) {
  double scale = 1;
  for (const double value : result.values) {
    if (std::isfinite(value)) scale = std::max(scale, std::abs(value));
  }
  if (!result.converged || result.error_bound <= 1e-6 * scale) return std::nullopt;
  return std::format("converged is set, but the largest value is only {}", scale);
}

Interval compute_value_range(const CompiledModel& model, const rlhost_criterion& criterion) {
  auto [low, high] = std::ranges::minmax(std::span(model.reward, model.pairs()));
  const bool can_end =
      std::ranges::any_of(std::span(model.next, model.outcomes()),
                          [&](std::int32_t next_state) { return model.terminal(next_state); });
  if (can_end || criterion.horizon > 0) {
    low = std::min(low, 0.0);
    high = std::max(high, 0.0);
  }
  if (criterion.average != 0) return {low, high};
  double step_count = 1 / (1 - criterion.discount);
  if (criterion.horizon > 0) step_count = std::min<double>(step_count, criterion.horizon);
  return {std::max(low == 0 ? 0 : low * step_count, model.get_return_range().low),
          std::min(high == 0 ? 0 : high * step_count, model.get_return_range().high)};
}

}  // namespace

Violation check_bound(const PlannerResult& result, const ReferenceValues& expected) {
  if (!(result.error_bound >= 0)) return "error_bound is negative or NaN";
  for (std::size_t i = 0; i < result.values.size(); ++i) {
    const long double allowance = std::isfinite(expected.values[i]) ? expected.allowances[i] : 0;
    if (!is_within_bound(result.values[i], expected.values[i], result.error_bound + allowance)) {
      return std::format("value {} is {}, expected {:.20g}, error {:.3g}", i, result.values[i],
                         expected.values[i], result.values[i] - expected.values[i]);
    }
  }
  return check_convergence_flag(result);
}

Violation check_actions(const CompiledModel& model, const PlannerResult& result) {
  for (std::int64_t i = 0; i < std::ssize(result.actions); ++i) {
    const std::int64_t state = i % model.states;
    const std::int64_t action_count = model.first_pair[state + 1] - model.first_pair[state];
    const std::int32_t action = result.actions[i];
    if (action_count == 0 ? action != -1 : action < 0 || action >= action_count) {
      return std::format("action {} is {}, but the state has {} actions", i, action, action_count);
    }
  }
  return std::nullopt;
}

Violation check_policy(const CompiledModel& model, const rlhost_criterion& criterion,
                       const PlannerResult& result) {
  if (Violation violation = check_actions(model, result)) return violation;
  return check_bound(result,
                     evaluate_policy(model, criterion, tabulate_actions(model, result.actions)));
}

Violation check_range(const CompiledModel& model, const rlhost_criterion& criterion,
                      const PlannerResult& result) {
  const auto [low, high] = compute_value_range(model, criterion);
  const double tolerance = (8 + static_cast<double>(criterion.horizon)) * DBL_EPSILON;
  const bool allows_nan = low == -infinity && high == infinity;
  for (std::int64_t i = 0; i < std::ssize(result.values); ++i) {
    const double value = result.values[i];
    const bool is_in_range =
        value == low || value == high ||
        (value >= low - tolerance * std::abs(low) && value <= high + tolerance * std::abs(high));
    if (model.terminal(i % model.states) ? value == 0
                                         : is_in_range || (allows_nan && std::isnan(value))) {
      continue;
    }
    return std::format("value {} is {}, but the range is [{}, {}], and 0 in terminal states", i,
                       value, low, high);
  }
  return std::nullopt;
}

}  // namespace planner_tests::structured
