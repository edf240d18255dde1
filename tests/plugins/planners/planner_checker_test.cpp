// The checks of the structured families reject wrong answers, and name crashes and hangs.
#include <cmath>

#include <gtest/gtest.h>

#include "structured/checker.hpp"
#include "structured/families.hpp"
#include "structured/process_pool.hpp"

namespace planner_tests::structured {
namespace {

constexpr rlhost_criterion total{1, 0, 0};

/// A fair ruin with its exact solution.
class Checker : public testing::Test {
 protected:
  const CompiledModel model_{make_rules(GamblersRuin{.state_count = 5})};
  PlannerResult result_{.values = {0, 0.25, 0.5, 0.75, 0},
                        .actions = {-1, 1, 1, 1, -1},
                        .error_bound = 0,
                        .converged = true,
                        .method = "closed form"};
  const ReferenceValues optimum_ = compute_optimum(model_, total, result_.actions);
};

TEST_F(Checker, AcceptsTheExactSolution) {
  EXPECT_EQ(check_bound(result_, optimum_), std::nullopt);
  EXPECT_EQ(check_policy(model_, total, result_), std::nullopt);
  EXPECT_EQ(check_range(model_, total, result_), std::nullopt);
}

TEST_F(Checker, RejectsAnErrorOfOneUlpBeyondTheBound) {
  for (const double direction : {0.0, 1.0}) {
    result_.values[3] = std::nextafter(0.75, direction);
    result_.error_bound = 0x1p-54;
    EXPECT_TRUE(check_bound(result_, optimum_));
    result_.error_bound = 0x1p-53;
    EXPECT_FALSE(check_bound(result_, optimum_));
  }
}

TEST_F(Checker, RejectsNonFiniteValuesAndInvalidBounds) {
  for (const double invalid : {-infinity, std::nan("")}) {
    PlannerResult invalid_value = result_, invalid_bound = result_;
    invalid_value.values[2] = invalid_bound.error_bound = invalid;
    EXPECT_TRUE(check_bound(invalid_value, optimum_));
    EXPECT_TRUE(check_range(model_, total, invalid_value));
    EXPECT_TRUE(check_bound(invalid_bound, optimum_));
  }
}

TEST_F(Checker, RejectsASuboptimalPolicyWithItsOwnValues) {
  result_.values = {0, 0, 0, 0.5, 0};
  result_.actions[2] = 0;
  EXPECT_FALSE(check_policy(model_, total, result_));
  EXPECT_TRUE(check_bound(result_, compute_optimum(model_, total, result_.actions)));
}

TEST_F(Checker, RejectsAPolicyThatWaitsForEverOrIsIllegal) {
  for (const int action : {0, -1, 2}) {
    result_.actions[2] = action;
    EXPECT_TRUE(check_policy(model_, total, result_)) << "action " << action;
  }
}

TEST_F(Checker, RejectsAProbabilityAboveOneWhateverTheBound) {
  result_.values[3] = 1.19;
  result_.error_bound = infinity;
  EXPECT_TRUE(check_range(model_, total, result_));
}

TEST_F(Checker, RejectsConvergenceWithALargeBound) {
  result_.error_bound = 0.01;
  EXPECT_TRUE(check_bound(result_, optimum_));
  result_.converged = false;
  EXPECT_FALSE(check_bound(result_, optimum_));
}

TEST(Summary, AllowsOneUnconvergedCaseIn200ButNoLake) {
  const Case lake = make_case(0), ring = make_case(6);
  Summary summary;
  for (int i = 0; i < 200; ++i) summary.add_case(ring, {.converged = i > 0});
  EXPECT_EQ(summary.get_failures().size(), 0);
  summary.add_case(ring, {.converged = false});
  EXPECT_EQ(summary.get_failures().size(), 1);
  summary.add_case(lake, {.converged = false});
  EXPECT_EQ(summary.get_failures().size(), 2);
}

TEST(ProcessPool, NamesTheCaseOfEachFault) {
  testing::internal::CaptureStdout();
  const Summary summary = run_cases(PlannerLibrary(RLHOST_FAULTY_LIBRARY),
                                    {.case_count = 48, .family = "corridor", .timeout_seconds = 1});
  const std::string output = testing::internal::GetCapturedStdout();
  for (const char* expected :
       {"FALSE BOUND case 1 corridor discounted", "TIMEOUT case 13 corridor total",
        "CRASH (exit code 3) case 25 corridor average", "ERROR case 37 corridor horizon"}) {
    EXPECT_TRUE(output.contains(expected)) << expected << " is not in:\n" << output;
  }
  EXPECT_FALSE(summary.get_failures().empty());
}

}  // namespace
}  // namespace planner_tests::structured
