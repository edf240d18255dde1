// Test cases: a member of a family, a criterion and an encoding, as a pure function of an index.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <rlhost/abi.h>

#include "compiled_model.hpp"

namespace planner_tests::structured {

enum class CriterionKind { discounted, horizon, total, average };
inline constexpr std::array<std::string_view, 4> criterion_names{"discounted", "horizon", "total",
                                                                 "average"};

struct Case {
  std::int64_t index = 0;
  std::string_view family;
  bool must_converge = false;  ///< Otherwise the case only counts towards a convergence rate.
  CriterionKind criterion_kind{};
  rlhost_criterion criterion{};
  Rules rules{};
  Encoding encoding;
  std::string parameters;           ///< Every randomised parameter, as name=value.
  bool checks_early_stops = false;  ///< Whether to test `max_iterations` and `work_limit` too.
  std::uint64_t checker_seed = 0;   ///< For the random policy and the limits.
};

std::vector<std::string_view> get_family_names();

/// The family of make_case(index), without generating the case.
std::string_view get_family_name(std::int64_t index);

/// Consecutive indices cycle through the families, and then through the criteria.
Case make_case(std::int64_t index);

/// The index, family, criterion and parameters, on one line.
std::string format_case(const Case& test_case);

}  // namespace planner_tests::structured
