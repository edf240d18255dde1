// The planners on the first cases of the structured families. Each failing case prints its index,
// with which planner_stress replays it.
#include <algorithm>
#include <set>

#include <gtest/gtest.h>

#include "structured/process_pool.hpp"

namespace planner_tests::structured {
namespace {

TEST(PlannerFamilies, BoundsHoldAndSolvesConverge) {
  const Summary summary =
      run_cases(PlannerLibrary(RLHOST_PLANNERS_LIBRARY), {.case_count = RLHOST_CASE_COUNT});
  EXPECT_EQ(summary.get_failures(), std::vector<std::string>{}) << summary.format_table();
}

TEST(PlannerFamilies, CasesCoverBothSidesOfEachSizeThreshold) {
  std::set<std::int64_t> state_counts, outcome_counts, max_row_widths, corridor_lengths;
  for (std::int64_t index = 0; index < RLHOST_CASE_COUNT; ++index) {
    const Case test_case = make_case(index);
    const CompiledModel model(test_case.rules, test_case.encoding);
    std::int64_t max_row_width = 0;
    for (std::int64_t pair = 0; pair < model.pairs(); ++pair) {
      max_row_width =
          std::max(max_row_width, model.first_outcome[pair + 1] - model.first_outcome[pair]);
    }
    state_counts.insert(model.states);
    outcome_counts.insert(model.outcomes());
    max_row_widths.insert(max_row_width);
    if (test_case.family.ends_with("corridor")) corridor_lengths.insert(model.states);
  }
  const auto expect_both_sides = [](const std::set<std::int64_t>& sizes, std::int64_t threshold) {
    const auto count_between = [&](std::int64_t low, std::int64_t high) {
      return std::ranges::count_if(sizes, [=](auto size) { return low < size && size < high; });
    };
    EXPECT_GT(count_between(threshold / 2, threshold), 0) << "no size below " << threshold;
    EXPECT_GT(count_between(threshold, 2 * threshold), 0) << "no size above " << threshold;
  };
  expect_both_sides(state_counts, 128);
  for (const int count : {32'768, 100'000}) expect_both_sides(outcome_counts, count);
  for (const int width : {24, 64, 200}) expect_both_sides(max_row_widths, width);
  // A corridor has one breadth-first layer for each state.
  for (const int layer_count : {16, 64}) expect_both_sides(corridor_lengths, layer_count);
}

TEST(PlannerFamilies, CaseDependsOnlyOnItsIndex) {
  const std::string expected = format_case(make_case(100));
  EXPECT_NE(format_case(make_case(16)), expected);
  EXPECT_EQ(format_case(make_case(100)), expected);
}

}  // namespace
}  // namespace planner_tests::structured
