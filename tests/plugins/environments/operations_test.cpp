#include <algorithm>
#include <array>
#include <cmath>
#include <string>
#include <vector>

#include "tests/plugins/environments/exact_values.hpp"

namespace rlhost::testing {
namespace {

using Digits = std::vector<std::string>;

void expect_digits(std::span<const double> values, const Digits& digits) {
  ASSERT_GE(values.size(), digits.size());
  for (std::size_t i = 0; i < digits.size(); ++i) EXPECT_TRUE(rounds_to(values[i], digits[i]));
}

std::vector<double> square_each(std::vector<double> values) {
  for (double& value : values) value *= value;
  return values;
}

TEST(Casino, ThreeRounds) {
  const Study study = run_manifest("casino/three_rounds.json");
  EXPECT_TRUE(rounds_to(study.get_job("alternating").solution->get_start_value(), "1.801042"));
  EXPECT_TRUE(rounds_to(study.get_job("uniform").solution->get_start_value(), "1.415104"));
  const SolutionView best(study.get_job("optimal"));
  expect_digits(best->values, {"2.019792", "2.266667", "1.855208"});
  for (std::size_t round = 0; round < 3; ++round) {
    EXPECT_EQ(best->actions[3 * round], 1);
    EXPECT_EQ(best->actions[3 * round + 1], 0);
  }
  EXPECT_EQ(best.get_tied_actions({2}), (Digits{"1", "2"}));
  expect_simulation_agrees(study);
}

TEST(Casino, EjectionIsEquivalentToDiscounting) {
  for (const SolutionView& best :
       {solve_exactly("casino", "{}", "null", {"horizon=null", "discount=0.9"}),
        solve_exactly("casino", R"({"ejection_probability": 0.1})")}) {
    expect_digits(best->values, {"6.621502", "6.931641", "6.529133"});
    EXPECT_EQ(best.get_tied_actions({0}), Digits{"2"});
    EXPECT_EQ(best.get_tied_actions({1}), Digits{"1"});
    EXPECT_EQ(best.get_tied_actions({2}), (Digits{"1", "2"}));
  }
  expect_simulation_agrees(run_manifest("casino/ejection.json"));
}

TEST(Casino, EpisodesRequireAStepLimitWithoutAHorizon) {
  EXPECT_TRUE(contains(get_manifest_error(make_manifest("casino", "{}"),
                                          {"horizon=null", "discount=0.9", "episodes=1"}),
                       "step_limit"));
}

TEST(Casino, StationaryDistribution) {
  const Study study = run_manifest("casino/stationary_distribution.json");
  expect_digits(study.get_job("uniform").solution->find_column("stationary"),
                {"0.4075829", "0.2203791", "0.3720379"});
  expect_simulation_agrees(study, "mean_reward");
}

// Each run is one episode. Truncation at 200 steps omits 0.9^200 < 1e-9 of the return.
TEST(Casino, SecondMomentsAreSolvedAndSampled) {
  const std::array<Digits, 2> second{Digits{"43.91177", "48.10370", "42.69653"},
                                     Digits{"46.02811", "50.86620", "44.99162"}};
  const std::array<Digits, 2> variance{Digits{"0.06748395", "0.05605521", "0.06695597"},
                                       Digits{"2.183829", "2.818555", "2.362042"}};
  for (int start = 0; start < 3; ++start) {
    const Study study =
        run_manifest("casino/return_variance.json", {text("environment.params.start=s", start)});
    expect_simulation_agrees(study, "mean_discounted_return");
    for (int random = 0; random < 2; ++random) {
      const framework::Solution& solution = *study.results[random].job.solution;
      expect_digits(solution.find_column("second_moment"), second[random]);
      expect_digits(solution.find_column("variance"), variance[random]);
      std::vector<double> returns = study.results[random].get_statistic("mean_discounted_return");
      EXPECT_TRUE(has_mean_near(square_each(returns), std::stod(second[random][start])));
      for (double& value : returns) value -= solution.values[start];
      EXPECT_TRUE(has_mean_near(square_each(returns), std::stod(variance[random][start])));
    }
  }
}

TEST(HotDogStand, EachVariantMatchesTheReference) {
  const auto value = [](const char* params) {
    return solve_exactly("hot_dog_stand", params)->get_start_value();
  };
  EXPECT_TRUE(rounds_to(value("{}"), "122.020870"));
  EXPECT_TRUE(rounds_to(value(R"({"shelf_life": 3})"), "117.734789"));
  EXPECT_TRUE(rounds_to(value(R"({"rush": true})"), "139.933260"));
  const Study non_stop = run_manifest("hot_dog_stand/non_stop.json");
  EXPECT_TRUE(rounds_to(non_stop.results[0].job.solution->get_start_value(), "2667194.19"));
  EXPECT_TRUE(rounds_to(non_stop.results[1].job.solution->get_start_value(), "2888387.27"));
  for (int stock = 0; stock <= 12; ++stock) {
    EXPECT_EQ(SolutionView(non_stop.results[0].job).get_action({stock}), text(12 - stock));
    for (int hour = 0; hour < 24; ++hour) {
      EXPECT_EQ(SolutionView(non_stop.results[1].job).get_action({hour, stock}), text(12 - stock));
    }
  }
}

TEST(HotDogStand, OrderUpToLevelDecreasesBeforeClosing) {
  const SolutionView day = solve_exactly("hot_dog_stand");
  const std::array order_up_to_levels{12, 12, 12, 12, 12, 12, 12, 11, 10, 9, 8, 7, 5, 3};
  for (int hour = 8; hour < 22; ++hour)
    EXPECT_EQ(day.get_action({hour, 0}), text(order_up_to_levels[hour - 8]));
}

// With one hour to sell, each hour is a newsvendor problem: the k-th hot dog sells if demand >= k.
TEST(HotDogStand, AShelfLifeOfOneHourIsTheNewsvendor) {
  const double p0 = std::exp(-3.0);
  const double hourly = 5 * ((1 - p0) + (1 - 4 * p0) + (1 - 8.5 * p0)) - 2 * 3;
  EXPECT_NEAR(solve_exactly("hot_dog_stand", R"({"shelf_life": 1})")->get_start_value(),
              14 * hourly, 1e-10);
  EXPECT_NEAR(
      solve_exactly("hot_dog_stand", R"({"shelf_life": 1, "non_stop": true, "inflation": 0})")
          ->get_start_value(),
      hourly, 1e-10);
}

TEST(HotDogStand, SimulationAgreesWithTheSolution) {
  expect_simulation_agrees(run_manifest("hot_dog_stand/day.json"));
  expect_simulation_agrees(
      run(make_manifest("hot_dog_stand", R"({"non_stop": true, "rush": true, "shelf_life": 2})"),
          {"discount=0.95", "step_limit=400", "episodes=10", "runs=100"}),
      "mean_discounted_return");
}

TEST(JobScheduling, TheCmuRuleIsOptimalInEveryState) {
  const SolutionView best = solve_exactly("job_scheduling");
  const SolutionView cmu = solve_exactly("job_scheduling", "{}", "cmu");
  EXPECT_TRUE(rounds_to(best->get_start_value(), "-222.809524"));
  EXPECT_TRUE(rounds_to(solve_exactly("job_scheduling", "{}", "largest_cost")->get_start_value(),
                        "-283.285714"));
  EXPECT_TRUE(rounds_to(solve_exactly("job_scheduling", "{}", "uniform")->get_start_value(),
                        "-249.857115"));
  ASSERT_EQ(best->values.size(), 32U);
  for (int s = 0; s < 32; ++s) EXPECT_NEAR(cmu->values[s], best->values[s], 1e-10);
  SolutionView::State waiting(5, 1);
  for (const int job : {2, 3, 4, 5, 1}) {
    EXPECT_EQ(best.get_action(waiting), text(job));
    waiting[job - 1] = 0;
  }
  expect_simulation_agrees(run_manifest("job_scheduling/cmu_rule.json"));
}

TEST(JobScheduling, FortyJobsSimulateButAreNotSolved) {
  // Job i costs i and takes 2 steps on average, so it is served (41 - i)-th.
  std::string mu;
  std::string costs;
  double cost = 0;
  for (int job = 1; job <= 40; ++job) {
    mu += job > 1 ? ", 0.5" : "0.5";
    costs += text(job > 1 ? ", " : "", job);
    cost += job * 2 * (41 - job);
  }
  const std::string manifest =
      make_manifest("job_scheduling", text(R"({"mu": [)", mu, R"(], "costs": [)", costs, "]}"));
  EXPECT_TRUE(contains(get_manifest_error(manifest), "too large"));
  // This learner follows a policy and keeps no table.
  const Study study = run(manifest, {"agents[0].type=gradient_monte_carlo",
                                     R"(agents[0].params={"policy": "cmu", "features": "raw"})",
                                     "runs=100", "episodes=10"});
  EXPECT_TRUE(has_mean_near(study.results[0].get_statistic("mean_return"), -cost));
}

void expect_rental_solution(const std::string& manifest, const Digits& values,
                            const Digits& moves) {
  const SolutionView best(run_manifest(manifest).results[0].job);
  expect_digits(std::array{best.get_value({0, 0}), best.get_value({0, 20}), best.get_value({20, 0}),
                           best.get_value({20, 20}), best.get_value({10, 10})},
                values);
  for (int row = 0; row < 3; ++row) {
    std::string actual;
    for (int second = 0; second <= 20; ++second)
      actual += best.get_action({20 - 10 * row, second}) + " ";
    EXPECT_EQ(actual, moves[row] + " ");
  }
  int changes = 0;
  for (std::size_t i = 1; i < best->iterates.size(); ++i) {
    changes += best->iterates[i].actions != best->iterates[i - 1].actions ? 1 : 0;
  }
  EXPECT_EQ(changes, 4);
}

TEST(CarRental, OriginalProblemMatchesTheReference) {
  expect_rental_solution(
      "car_rental/policy_iteration.json",
      {"421.414063", "567.768509", "554.947706", "636.989607", "574.948324"},
      {"5 5 5 5 4 4 3 3 3 3 2 2 2 2 2 1 1 1 0 0 0", "4 4 3 3 2 1 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0",
       "0 0 0 0 0 0 0 0 -1 -1 -2 -2 -2 -3 -3 -3 -3 -3 -4 -4 -4"});
}

TEST(CarRental, FreeMoveAndParking) {
  expect_rental_solution(
      "car_rental/free_move_and_parking.json",
      {"429.946305", "563.864214", "559.980033", "603.536701", "580.963973"},
      {"5 5 5 4 4 3 2 1 1 1 0 1 1 1 1 1 1 1 1 1 0", "4 3 3 2 1 1 1 1 1 1 0 1 0 0 0 0 0 0 0 0 0",
       "0 0 0 0 0 0 0 -1 -1 -2 -2 -3 -3 -3 -4 -5 -4 -4 -5 -5 -5"});
}

TEST(CarRental, PoissonTailIsAssignedToTheCap) {
  const SolutionView small = solve_exactly("car_rental", R"({"max_cars": 2})");
  const Model& model = *small->model;
  const auto at_least_two = [](double rate) { return 1 - std::exp(-rate) * (1 + rate); };
  const std::int64_t last = model.first_outcome[small.get_pair_index({0, 0}, "0") + 1] - 1;
  EXPECT_EQ(model.next[last], small.get_state_index({2, 2}));
  EXPECT_NEAR(model.probability[last], at_least_two(3) * at_least_two(2), 1e-14);
  EXPECT_NEAR(model.reward[small.get_pair_index({2, 0}, "0")],
              10 * (1 - std::exp(-3.0) + at_least_two(3)), 1e-13);
}

// The variance is right only if rewards are drawn, and together with the next state.
TEST(CarRental, SimulationMatchesTheSolvedMeanAndVariance) {
  const Study study = run(
      make_manifest("car_rental", R"({"max_cars": 8, "start": [7, 1], "free_moves": 1,
                                         "parking_limit": 4, "parking_fee": 4})"),
      {R"(agents=[{"type": "policy_evaluation", "params": {"policy": "optimal", "moments": true}}])",
       "step_limit=200", "episodes=1", "runs=4000"});
  expect_simulation_agrees(study, "mean_discounted_return");
  const SolutionView solution(study.results[0].job);
  std::vector<double> deviations = study.results[0].get_statistic("mean_discounted_return");
  for (double& value : deviations) value -= solution.get_value({7, 1});
  EXPECT_TRUE(has_mean_near(square_each(deviations),
                            solution->find_column("variance")[solution.get_state_index({7, 1})]));
}

TEST(Gambler, ValuesAndSmallestBestStakes) {
  const SolutionView best(run_manifest("gambler/value_iteration.json").results[0].job);
  expect_digits(std::array{best.get_value({1}), best.get_value({10}), best.get_value({25}),
                           best.get_value({50}), best.get_value({51}), best.get_value({75}),
                           best.get_value({99})},
                {"0.002065625", "0.04346350", "0.160000000", "0.400000000", "0.4030984",
                 "0.640000000", "0.9643330"});
  for (int capital = 1; capital < 100; ++capital) {
    const int remainder = capital % 25;
    const int stake =
        remainder == 0 ? std::min(capital, 100 - capital) : std::min(remainder, 25 - remainder);
    EXPECT_EQ(best.get_tied_actions({capital}).at(0), text(stake)) << capital;
  }
}

TEST(Gambler, NamedPoliciesMatchTheory) {
  for (const char* params : {R"({"goal": 20})", R"({"goal": 20, "zero_stake": true})"}) {
    const SolutionView best = solve_exactly("gambler", params);
    const SolutionView bold = solve_exactly("gambler", params, "bold");
    const SolutionView timid = solve_exactly("gambler", params, "timid");
    for (int s = 1; s < 20; ++s) {
      EXPECT_NEAR(bold.get_value({s}), best.get_value({s}), 1e-12);  // Dubins and Savage.
      EXPECT_NEAR(timid.get_value({s}), (std::pow(1.5, s) - 1) / (std::pow(1.5, 20) - 1), 1e-12);
    }
  }
}

TEST(Gambler, SimulationAgreesWithTheSolution) {
  const Settings budget{"runs=100", "episodes=500"};
  expect_simulation_agrees(run(make_manifest("gambler", "{}"), budget));
  const Study study = run(make_manifest("gambler", R"({"start": 25, "zero_stake": true})"), budget);
  EXPECT_TRUE(has_mean_near(study.results[0].get_statistic("mean_return"), 0.4 * 0.4));
}

TEST(AccessControl, GainsAndPolicy) {
  const SolutionView best = solve_exactly("access_control");
  EXPECT_TRUE(rounds_to(best->get_start_value(), "2.747642"));
  EXPECT_TRUE(rounds_to(solve_exactly("access_control", "{}", "always_accept")->get_start_value(),
                        "2.181413"));
  const std::array min_free_servers{11, 4, 1, 1};
  for (int idle = 1; idle <= 10; ++idle) {
    for (int customer_class = 1; customer_class <= 4; ++customer_class) {
      EXPECT_EQ(best.get_action({idle, customer_class}),
                idle >= min_free_servers[customer_class - 1] ? "accept" : "reject");
    }
  }
}

// Backs up (1 - ε) max Q + ε mean Q. Each sweep's minimum and maximum change bound the gain.
TEST(AccessControl, BestEpsilonGreedyGain) {
  const SolutionView best = solve_exactly("access_control");
  const Model& model = *best->model;
  std::vector<double> values(model.states + 1);
  std::vector<double> changes(model.states);
  for (int sweep = 0; sweep < 500; ++sweep) {
    for (std::int64_t s = 0; s < model.states; ++s) {
      const double reject = model.reward[2 * s] + model.expected(2 * s, values.data());
      const double accept = model.reward[2 * s + 1] + model.expected(2 * s + 1, values.data());
      changes[s] = 0.9 * std::max(reject, accept) + 0.1 * (reject + accept) / 2 - values[s];
    }
    for (std::int64_t s = 0; s < model.states; ++s) values[s] += changes[s];
  }
  EXPECT_TRUE(rounds_to(std::ranges::min(changes), "2.646894"));
  EXPECT_TRUE(rounds_to(std::ranges::max(changes), "2.646894"));
}

TEST(AccessControl, SimulationAgreesWithTheSolution) {
  const Study study = run_manifest("access_control/exact_gains.json");
  for (const char* policy : {"optimal", "always_accept"}) {
    const framework::Solution& solution = *study.get_job(policy).solution;
    // Starting with every server free adds the start's bias to a run's 10,000 steps.
    double start_bias = 0;
    for (std::int64_t s = 0; s < solution.model->states; ++s) {
      start_bias += solution.model->start[s] * solution.values[s];
    }
    EXPECT_TRUE(has_mean_near(study.get_result(policy).get_statistic("mean_reward"),
                              solution.get_start_value() + start_bias / 10'000));
  }
}

TEST(AccessControl, GainAtFreeProbabilityZeroAndOne) {
  EXPECT_NEAR(solve_exactly("access_control", R"({"free_probability": 1})")->get_start_value(),
              3.75, 1e-12);
  EXPECT_NEAR(solve_exactly("access_control", R"({"free_probability": 0})")->get_start_value(), 0,
              1e-12);
}

TEST(Operations, RenderStates) {
  EXPECT_EQ(render_state("hot_dog_stand", {10, 4, 1}, R"({"shelf_life": 3})"),
            "10:00  stock 5 of 12\n  4 aged 1 h\n  1 aged 2 h");
  EXPECT_EQ(render_state("job_scheduling", {0, 1, 0, 0, 0}), "waiting:\n  job 2  cost 4  mu 0.5");
  EXPECT_EQ(render_state("car_rental", {1, 3}, R"({"max_cars": 4})"),
            "site 1  #... 1\nsite 2  ###. 3");
  EXPECT_EQ(render_state("gambler", {7}), "capital 7 of 100");
  EXPECT_EQ(render_state("access_control", {2, 3}), "2 of 10 servers free; the customer pays 4");
}

TEST(Operations, RejectInconsistentParameters) {
  const auto get_error = [](const char* type, const char* params) {
    return get_manifest_error(make_manifest(type, params));
  };
  EXPECT_TRUE(contains(get_error("job_scheduling", R"({"costs": [1, 2]})"), "`mu` lists 5"));
  EXPECT_TRUE(contains(get_error("job_scheduling", R"({"mu": [1, 1, 0, 1, 1]})"), "job 3"));
  EXPECT_TRUE(contains(get_error("car_rental", R"({"start": [0, 21]})"), "at most 20 cars"));
  EXPECT_TRUE(contains(get_error("gambler", R"({"start": 100})"), "below the goal"));
  EXPECT_TRUE(contains(get_error("hot_dog_stand", R"({"non_stop": true, "shelf_life": 48})"),
                       "shelf_life"));
}

}  // namespace
}  // namespace rlhost::testing
