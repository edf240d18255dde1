#include <cmath>
#include <numbers>
#include <set>

#include "exact_fit.hpp"
#include "plugins/agents/common/network.hpp"
#include "reference_comparison.hpp"
#include "small_models.hpp"

namespace rlhost::testing {
namespace {

using common::FeatureChoice;
using common::FeatureVector;
using Type = FeatureChoice::Type;
using Numbers = std::vector<double>;

/// Observations with the factors `row` 0..9 and `level` 1..5, and the vector (x, speed).
class Features : public ::testing::Test {
 protected:
  FeatureVector encode(const FeatureChoice& choice, std::int64_t row, std::int64_t level,
                       const Numbers& vector = {0, 0}) const {
    const common::Features features(choice, spaces);
    FeatureVector x = features.blank();
    features.encode({.state = spaces.encode(std::array{row, level}), .vector = vector}, x);
    x.storage = std::vector(x.ones.begin(), x.ones.end());  // To outlive `features`.
    x.ones = x.storage;
    return x;
  }

  std::array<rlhost_factor, 2> factors{{{"row", 0, 10, nullptr}, {"level", 1, 5, nullptr}}};
  std::array<rlhost_interval, 2> reals{{{"x", -1, 3}, {"speed", -infinity, infinity}}};
  rlhost_description description = [this] {
    rlhost_description made{};
    made.size = sizeof made;
    made.factor_count = made.vector_size = 2;
    made.factors = factors.data();
    made.vector = reals.data();
    return made;
  }();
  Spaces spaces{description};
};

TEST_F(Features, ScaleEachInputToTheUnitInterval) {
  EXPECT_EQ(encode({Type::raw, {"level", "row"}}, 9, 2).values, (Numbers{1, 0.25, 1}));
  EXPECT_EQ(encode({Type::raw}, 0, 1, {2, 1}).values, (Numbers{1, 0.75, 0.75}));
  EXPECT_EQ(encode({Type::raw}, 0, 1, {7, -3}).values, (Numbers{1, 1, 0.125}));
  EXPECT_EQ(encode({.type = Type::raw, .bounds = {{0, 4}}}, 0, 1, {2, 1}).values,
            (Numbers{1, 0.5, 0.25}));
}

TEST_F(Features, PolynomialHasEveryProductOfPowers) {
  constexpr double u = 0.25;
  constexpr double v = 0.75;
  EXPECT_EQ(encode({.type = Type::polynomial, .order = 2}, 0, 1, {0, 1}).values,
            (Numbers{1, u, u * u, v, u * v, u * u * v, v * v, u * v * v, u * u * v * v}));
}

TEST_F(Features, FourierBasisHasEveryCosine) {
  const Numbers x =
      encode({.type = Type::fourier, .inputs = {"row", "x"}, .order = 5}, 2, 1, {0.2, 0}).values;
  ASSERT_EQ(x.size(), 36);
  for (int i = 0; i < 36; ++i) {
    const std::div_t c = std::div(i, 6);
    EXPECT_NEAR(x[i], std::cos(std::numbers::pi * (c.rem * 2.0 / 9 + c.quot * 0.3)), 1e-14);
  }
}

TEST_F(Features, AggregationGroupsByCountOrByWidth) {
  for (int row = 0; row < 10; ++row) {
    FeatureChoice choice{.type = Type::aggregation, .inputs = {"row"}, .tiles = {5}};
    EXPECT_EQ(encode(choice, row, 3).storage, std::vector{row / 2});
    choice.widths = {3};
    EXPECT_EQ(encode(choice, row, 3).storage, std::vector{row / 3});
  }
}

TEST_F(Features, NeighboursShareTilesInProportionToTheirDistance) {
  // Tiles are 1 wide, so each quarter of a unit crosses a border in one of the four tilings.
  const FeatureChoice choice{
      .type = Type::tiles, .inputs = {"row", "x"}, .tilings = 4, .tiles = {4}};
  const std::vector<int> here = encode(choice, 3, 1, {0.1, 0}).storage;
  for (int quarters = 0; quarters <= 4; ++quarters) {
    std::set<int> either(here.begin(), here.end());
    for (const int tile : encode(choice, 3, 1, {0.1 + quarters / 4.0, 0}).storage)
      either.insert(tile);
    EXPECT_EQ(either.size(), 4 + quarters);
  }
  for (const int tile : encode(choice, 9, 1, {3, 0}).storage) EXPECT_LT(tile, 4 * 5 * 5);
}

TEST_F(Features, NetworkGradientMatchesFiniteDifferences) {
  using common::Network;
  for (const auto activation : {Network::Activation::relu, Network::Activation::tanh}) {
    for (const Type type : {Type::raw, Type::tiles}) {
      const FeatureChoice choice{.type = type, .tilings = 2, .tiles = {2}};
      const FeatureVector x = encode(choice, 0, 1, {0.3, 0.8});
      Network network(common::Features(choice, spaces).size(), {6, 5}, 2, activation);
      const auto parameters = [](Network& of) {
        std::vector<double*> all;
        for (Network::Layer& layer : of.layers) {
          for (double& w : layer.weights.reshaped()) all.push_back(&w);
          for (double& b : layer.bias) all.push_back(&b);
        }
        return all;
      };
      Random random = Random::seeded(0);
      const std::vector<double*> before = parameters(network);
      for (double* w : before) *w = random.normal(0, 0.7);

      Network moved = network;
      moved.forward(x);
      const double reported_square = moved.backward(x, 1);
      moved.ascend(x, 1);
      const std::vector<double*> after = parameters(moved);
      double square = 0;
      for (std::size_t i = 0; i < before.size(); ++i) {
        constexpr double h = 1e-6;
        const double w = *before[i];
        const auto output_at = [&](double value) {
          *before[i] = value;
          return network.forward(x)[1];
        };
        const double slope = (output_at(w + h) - output_at(w - h)) / (2 * h);
        *before[i] = w;
        EXPECT_NEAR(*after[i] - w, slope, 1e-8);
        square += slope * slope;
      }
      EXPECT_NEAR(reported_square, square, 1e-6);
      EXPECT_GT(moved.layers.front().slope.norm(), 0) << "no unit is on, so nothing was checked";
    }
  }
}

TEST(FeatureChoice, MistakesAreNamed) {
  const auto refused = [](const char* features, const char* environment = "racetrack",
                          const char* agent = "semi_gradient_td") {
    return get_manifest_error(
        one_agent(environment, agent, text(R"({"features": )", features, "}")), {"steps=1"});
  };
  EXPECT_TRUE(contains(refused(R"({"type": "raw", "inputs": ["speed"]})"),
                       "no input 'speed'; choose from row, column, up, right"));
  EXPECT_TRUE(contains(refused(R"({"type": "tiles", "tiles": [4, 4]})"), "each of the 4 inputs"));
  EXPECT_TRUE(contains(refused(R"({"type": "raw", "bounds": [[1, 1]]})"), "must ascend"));
  EXPECT_TRUE(contains(refused(R"({"type": "fourier", "order": 1000})"), "the limit is"));
  EXPECT_TRUE(contains(refused(R"({"type": "tiles", "widths": [1e-9]})"), "the limit is"));
  EXPECT_TRUE(contains(refused(R"("table")", "two_halves"), "a table needs states"));
  EXPECT_TRUE(contains(refused(R"({"type": "fourier", "order": 8})", "racetrack", "lstd"),
                       "its matrix allows 4096"));
}

// With these inputs the chain's states have the features (1, 0), (1, 0.5) and (1, 1), and the
// largest x·x is 2.
constexpr auto on_a_line = R"(agents[0].params.features={"type": "raw", "bounds": [[0, 2]]})";
constexpr auto all_alike = R"(agents[0].params.features={"type": "aggregation", "tiles": [1]})";

TEST(SemiGradient, MovesTheWeightsByTheErrorTimesTheFeatures) {
  for (const char* agent : {"semi_gradient_td", "semi_gradient_sarsa"}) {
    // From w = (4, 0): δ = 1 + 0.5 × 4 − 4 gives (3.75, 0), then δ = 2 + 0.5 × 3.75 − 3.75.
    const Study study = run_on_rows(chain, agent, R"({"step_size": 0.5, "initial_value": 4})",
                                    {on_a_line, "steps=2", "discount=0.5"});
    const double change = 0.5 / 2 * 0.125;
    EXPECT_EQ(get_learned_tables(study).get_value({0}), 3.75 + change) << agent;
    EXPECT_EQ(get_learned_tables(study).get_value({2}), 3.75 + change + 0.5 * change) << agent;
  }
}

TEST(SemiGradient, SharesAStepAmongTheTilings) {
  const Study study = run_on_rows(chain, "semi_gradient_td",
                                  R"({"features": "tiles", "step_size": 0.5, "initial_value": 4})",
                                  {"steps=1", "discount=0.5"});
  EXPECT_EQ(get_learned_tables(study).get_value({0}), 4 + 0.5 * (1 + 0.5 * 4 - 4));
}

TEST(GradientMonteCarlo, UpdatesEachStepInTurnTowardsItsReturn) {
  // The returns are 2.75, 3.5 and 3, and each update goes half of the way.
  const Study study = run_on_rows(chain, "gradient_monte_carlo", R"({"step_size": 0.5})",
                                  {all_alike, "episodes=1", "discount=0.5"});
  EXPECT_EQ(get_learned_tables(study).get_value({0}), 2.75 / 8 + 3.5 / 4 + 3.0 / 2);
}

TEST(Lstd, SolvesItsSumsWithTheRidge) {
  // One step from x = (1, 0) to (1, 0.5): A = [0.5 −0.25; 0 0] and b = (1, 0).
  const Study study =
      run_on_rows(chain, "lstd", R"({"ridge": 1.5})", {on_a_line, "steps=1", "discount=0.5"});
  EXPECT_DOUBLE_EQ(get_learned_tables(study).get_value({2}), 1 / (0.5 + 1.5));
}

TEST(DifferentialSarsa, MovesTheValueAndTheAverageRewardByTheSameError) {
  // δ = 4 makes q(A) = 2 and R̄ = 1. Then δ = 2 − 1 + 2 − 0 = 3.
  const Study study =
      run_on_rows(R"([["A", "go", "B", 1, 4], ["B", "go", "A", 1, 2]])", "differential_sarsa",
                  R"({"step_size": 0.5, "reward_step_size": 0.25})", {"steps=2", "average=true"});
  EXPECT_EQ(get_learned_tables(study).get_value({0}), 2);
  EXPECT_EQ(get_learned_tables(study).get_value({1}), 1.5);
  EXPECT_EQ(study.results[0].get_statistic("average_reward")[0], 1 + 0.25 * 3);
}

TEST(DifferentialSarsa, ReachesTheGainAndTheDifferenceOfTheBiases) {
  const Study study = run_on_rows(R"([["A", "go", "B", 1, 4], ["B", "go", "A", 1, 2]])",
                                  "differential_sarsa", "{}", {"steps=10000", "average=true"});
  EXPECT_NEAR(study.results[0].get_statistic("average_reward")[0], 3, 1e-9);
  EXPECT_NEAR(get_learned_tables(study).get_value({0}) - get_learned_tables(study).get_value({1}),
              4 - 3, 1e-9);
}

TEST(FixedPoints, MonteCarloMinimisesTheErrorAndTdBalancesItsOwn) {
  // With one weight for the values 6, 5 and 3, the best is their mean, and TD's errors
  // 1 + 2 + (3 − w) sum to 0 at w = 6.
  const auto weight = [](const char* agent, const char* params) {
    return get_learned_tables(run_on_rows(chain, agent, params, {all_alike, "episodes=10000"}))
        .get_value({0});
  };
  EXPECT_NEAR(weight("gradient_monte_carlo", R"({"step_size": {"per": "update"}})"), 14.0 / 3,
              1e-9);
  EXPECT_NEAR(weight("lstd", R"({"ridge": 1e-9})"), 6, 1e-9);
  // A constant step settles where an episode returns to its start: (w + 3α)(1 − α) + 3α = w.
  EXPECT_NEAR(weight("semi_gradient_td", R"({"step_size": 0.01})"), 6 - 3 * 0.01, 1e-9);
}

TEST(FixedPoints, ANetworkFitsValuesThatNoLineCan) {
  for (const char* activation : {"relu", "tanh"}) {
    const Study study =
        run_on_rows(chain, "semi_gradient_td", R"({"hidden": [32], "step_size": 0.5})",
                    {text("agents[0].params.activation=", activation), "episodes=30000"});
    EXPECT_NEAR(get_learned_tables(study).get_value({0}), 6, 1e-3) << activation;
    EXPECT_NEAR(get_learned_tables(study).get_value({1}), 5, 1e-3) << activation;
    EXPECT_NEAR(get_learned_tables(study).get_value({2}), 3, 1e-3) << activation;
  }
}

TEST(FixedPoints, SarsaLearnsTheValuesOfItsExploringPolicy) {
  // In B, ε = 0.5 takes the poor action a quarter of the time.
  const Study study = run_on_rows(
      R"([["A", "go", "B", 1, 0], ["B", "go", "end", 1, 4], ["B", "poor", "end", 1, -4]])",
      "semi_gradient_sarsa", R"({"epsilon": 0.5})", {"episodes=1000", "runs=64", "keep=64"});
  EXPECT_TRUE(has_mean_near(estimates(study, 0), 0.75 * 4 - 0.25 * 4));
}

/// Trains one run, and returns its estimate of each real observation.
Numbers values_after_training(const framework::PreparedJob& job, int episodes,
                              const std::vector<Numbers>& observations) {
  const std::array<std::uint64_t, 2> seeds{1, 2};
  const auto environment = job.environment().create(std::span(seeds).first(1));
  const auto agent = job.agent->create(std::span(seeds).last(1));
  framework::Batch batch(job.problem().spaces(), 1);
  const std::int64_t lane = 0;
  for (int episode = 0; episode < episodes; ++episode) {
    framework::call_plugin(environment.reset, environment.self, &batch, &lane, 1);
    while (!has(batch.status[0], RLHOST_TERMINATED)) {
      framework::call_plugin(agent.act, agent.self, &batch);
      framework::call_plugin(environment.step, environment.self, &batch);
      framework::call_plugin(agent.learn, agent.self, &batch);
    }
  }
  Numbers values;
  for (const Numbers& observation : observations) {
    std::copy(observation.begin(), observation.end(), batch.vector);
    framework::call_plugin(job.agent->tables.read, agent.self, 0, RLHOST_STATE_VALUES, &batch,
                           &values.emplace_back());
  }
  return values;
}

/// The features of order 1 for an observation of `two_halves`.
Eigen::Vector4d make_features(double x, double time) { return {1, x, time, x * time}; }

/// E[e eᵀ] for the error e = w − w* of the weights, after gradient Monte Carlo or TD(0) on
/// `two_halves` with the step size 0.3 × 0.9998^episode. The last reward is 0.5 + η, where η is
/// ±(x − 0.5) with equal probability, so an episode maps e to M(x) e + g(x) η and the moment P to
/// E[M P Mᵀ + η² g gᵀ]. That has degree 8 in x, which five Gauss-Legendre nodes integrate exactly.
Eigen::Matrix4d compute_error_moment(bool bootstraps, int episodes) {
  constexpr std::array<std::array<double, 2>, 5> nodes{{{-0.906179845938664, 0.236926885056189},
                                                        {-0.538469310105683, 0.478628670499366},
                                                        {0, 0.568888888888889},
                                                        {0.538469310105683, 0.478628670499366},
                                                        {0.906179845938664, 0.236926885056189}}};
  const Eigen::Matrix4d identity = Eigen::Matrix4d::Identity();
  const Eigen::Vector4d exact_weights(0.5, 1, 0, -1);
  Eigen::Matrix4d moment = exact_weights * exact_weights.transpose();
  for (int episode = 0; episode < episodes; ++episode) {
    const double alpha = 0.3 * std::pow(0.9998, episode) / 4;  // The largest squared norm is 4.
    Eigen::Matrix4d next_moment = Eigen::Matrix4d::Zero();
    for (const auto& [node, weight] : nodes) {
      const double eta = node / 2;
      const Eigen::Vector4d first = make_features(0.5 + eta, 0);
      const Eigen::Vector4d last = make_features(0.5 + eta, 1);
      // TD's first target has the error of the last estimate, and Monte Carlo's has η.
      const Eigen::Vector4d difference = first - (bootstraps ? 1.0 : 0.0) * last;
      const Eigen::Matrix4d last_update = identity - alpha * last * last.transpose();
      const Eigen::Matrix4d m = last_update * (identity - alpha * first * difference.transpose());
      const Eigen::Vector4d g = alpha * (last + (bootstraps ? 0.0 : 1.0) * (last_update * first));
      next_moment += weight / 2 * (m * moment * m.transpose() + eta * eta * g * g.transpose());
    }
    moment = next_moment;
  }
  return moment;
}

TEST(RealObservations, PredictionReachesValuesThatItsFeaturesHold) {
  // The uniform policy is worth x + 0.5 at first and then 0.5. Each estimate must be within four
  // times its derived RMS error.
  constexpr int episodes = 40'000;
  const std::vector<Numbers> observations{{0.2, 0}, {0.9, 0}, {0.2, 1}};
  for (const std::string agent : {"lstd", "semi_gradient_td", "gradient_monte_carlo"}) {
    Settings settings{"steps=1"};
    Eigen::Matrix4d moment = Eigen::Matrix4d::Zero();
    if (agent == "lstd") {
      // At both times the error is that of a least-squares line through η. With u = x − 0.5, its
      // variance is (E[u²] + u² E[u⁴] / E[u²]²) / episodes = (1/12 + 1.8 u²) / episodes.
      const Eigen::Vector4d intercept(1, 0, 0, 0);
      const Eigen::Vector4d slope(-0.5, 1, 0, 0);
      moment =
          (intercept * intercept.transpose() / 12 + 1.8 * slope * slope.transpose()) / episodes;
    } else {
      settings.emplace_back(
          R"(agents[0].params.step_size={"initial": 0.3, "decay": 0.9998, "per": "episode"})");
      moment = compute_error_moment(agent == "semi_gradient_td", episodes);
    }
    const Study study =
        run(one_agent("two_halves", agent, R"({"features": {"type": "polynomial", "order": 1}})"),
            settings);
    const Numbers values = values_after_training(study.results[0].job, episodes, observations);
    for (std::size_t i = 0; i < observations.size(); ++i) {
      const double x = observations[i][0];
      const double time = observations[i][1];
      const Eigen::Vector4d features = make_features(x, time);
      EXPECT_NEAR(values[i], 0.5 + (1 - time) * x, 4 * std::sqrt(features.dot(moment * features)))
          << agent << " at x = " << x << ", time = " << time;
    }
  }
}

TEST(RealObservations, SarsaLearnsToActOnThemWithTilesOrANetwork) {
  const auto compute_test_returns = [](const char* params) {
    const Study study = run(one_agent("two_halves", "semi_gradient_sarsa", params),
                            {"episodes=10000", "runs=16", "evaluation.episodes=1000"});
    return framework::compute_moments(study.results[0].get_statistic("test_return"));
  };
  // The best return is E[x] + E[max(x, 1 − x)] = 1.25, with variance 5/48. Switching actions at a
  // distance d from x = 0.5 loses d², and tiles must find that point to within their width of 1/8.
  EXPECT_GT(compute_test_returns("{}").mean, 1.25 - 1.0 / 64 - 4 * std::sqrt(5.0 / 48 / 16'000));
  // Any policy that ignores x earns 1. A network is held only to using x: a few runs are slow to.
  EXPECT_TRUE(has_greater_mean(compute_test_returns(R"({"hidden": [16]})"), exactly(1)));
}

TEST(SemiGradient, HasTheSameBitsInItsFormForEightTilings) {
  // SARSA has no such form, and with one action it is TD.
  const auto values = [](const char* agent) {
    return run_on_rows(chain, agent, R"({"features": {"type": "tiles", "tiles": [1]}})",
                       {"episodes=20", "discount=0.9"})
        .results[0]
        .get_final_snapshot()
        .tables.values;
  };
  EXPECT_EQ(values("semi_gradient_td"), values("semi_gradient_sarsa"));
}

TEST(Approximation, TakesATimeLimitForNoTermination) {
  for (const char* agent :
       {"gradient_monte_carlo", "semi_gradient_td", "lstd", "semi_gradient_sarsa"}) {
    const Study study =
        run_on_rows(paying_loop, agent, "{}", {"episodes=1000", "step_limit=5", "discount=0.9"});
    EXPECT_NEAR(get_learned_tables(study).get_value({0}), 10, 1e-4)
        << agent;  // LSTD's ridge takes 2e-5.
  }
}

TEST(Approximation, ControlKeepsToLegalActionsAndBreaksTiesAtRandom) {
  const Study legal = run_on_rows(narrowing, "semi_gradient_sarsa", "{}", {"episodes=1000"});
  EXPECT_NEAR(get_learned_tables(legal).get_action_value({0}, "go"), -1, 1e-9);
  const Study tied = run_on_rows(three_ways, "semi_gradient_sarsa", R"({"epsilon": 0})",
                                 {"episodes=1", "runs=500"});
  EXPECT_TRUE(has_mean_near(tied.results[0].get_statistic("mean_return"), 2));
}

TEST(Approximation, FlagsADivergingRunWithItsStep) {
  // A step size of 3 doubles the error, which starts at 1 and passes 1e12 at 2^40.
  for (const char* agent : {"gradient_monte_carlo", "semi_gradient_td", "semi_gradient_sarsa"}) {
    const Study study =
        run_on_rows(R"([["A", "go", "end", 1, 1]])", agent, R"({"step_size": 3})", {"steps=100"});
    ASSERT_EQ(study.results[0].diverged.size(), 1) << agent;
    EXPECT_EQ(study.results[0].diverged[0].step, 41) << agent;
    EXPECT_FALSE(study.describe_failures().empty());
  }
}

TEST(Approximation, FlagsDivergenceInANetworkAndInTheAverageReward) {
  // A network whose gradient has exploded takes small steps until that is forgotten.
  for (const char* params : {R"({"step_size": 1000})", R"({"step_size": 1000, "hidden": [8]})"}) {
    const Study study =
        run(one_agent("access_control", "differential_sarsa", params), {"steps=1000000", "runs=8"});
    EXPECT_EQ(study.results[0].diverged.size(), 8) << params;
  }
}

TEST(AccessControlFindings, ThePolicyNearsTheOptimumExceptInRareStates) {
  const Study study = run_manifest("access_control/differential_sarsa.json");
  const BlockResult& result = study.results[0];
  // A constant step size stays short of the optimal gain of 2.747642, so the expected gain is that
  // of an independent differential SARSA. A server stays busy for 500 steps with probability 4e-14.
  const framework::PreparedJob& job = study.results[0].job;
  const reference::Figures expected =
      reference::run_differential_sarsa(*get_model(job), {.seed = job.seed,
                                                          .runs = 24,
                                                          .steps = 2'000'000,
                                                          .horizon = 500,
                                                          .epsilon = 0.1,
                                                          .step_size = 0.01,
                                                          .reward_step_size = 0.01});
  EXPECT_TRUE(matches_reference(result.get_statistic("greedy_value"), expected.at("greedy_value")));
  // The estimate follows the exploring policy, whose best gain is 2.646894, and is as noisy as the
  // reference's.
  constexpr double exploring_gain = 2.646894;
  EXPECT_TRUE(has_mean_near(result.get_statistic("average_reward"), exploring_gain));
  EXPECT_TRUE(matches_reference(
      compute_absolute_errors(result.get_statistic("average_reward"), exploring_gain),
      compute_absolute_errors(expected.at("average_reward"), exploring_gain)));

  // The share of runs that accept. The optimum never takes class 1, takes 2 from four free servers
  // up, and always takes the others.
  const TableView mean_of_runs(study.results[0].job, result.compute_mean_tables());
  const auto accepts = [&](int free, int customer) {
    return mean_of_runs.get_probability({free, customer}, "accept");
  };
  const double margin = 4 * 0.5 / std::sqrt(static_cast<double>(result.run_count));
  for (const int free : {1, 2, 4}) {
    EXPECT_LT(accepts(free, 1), 0.5 - margin);
    EXPECT_GT(std::abs(accepts(free, 2) - 0.5), margin);
    EXPECT_EQ(accepts(free, 2) > 0.5, free >= 4);
    EXPECT_GT(accepts(free, 4), 0.5 + margin);
  }
  EXPECT_GT(accepts(8, 1), 0.5 + margin);
}

TEST(RacetrackFindings, FeaturesSetTheFloorAndANetworkBeatsTheCoarseOnes) {
  const Study study = run_manifest("racetrack/prediction.json", {"keep=8"});
  const auto errors = [&](const std::string& label) -> const Numbers& {
    return study.get_result(label).get_statistic("rms_error");
  };
  struct Case {
    std::string name;
    FeatureChoice features;
    double floor, fixed_point;  ///< By NumPy, on a separate model of the track.
  };
  const std::vector<Case> cases{
      {"raw", {Type::raw}, 1.4571, 1.5268},
      {"blocks",
       {.type = Type::aggregation, .inputs = {"row", "column"}, .widths = {4}},
       1.2473,
       1.3880},
      {"polynomial", {.type = Type::polynomial, .order = 2}, 0.6626, 0.7344},
      {"Fourier", {.type = Type::fourier, .order = 3}, 0.3938, 0.4146},
      {"tiles", {.type = Type::tiles, .widths = {4, 4, 2, 2}}, 0.1499, 0.1592}};
  const ExactFit fit(study.results[0].job);
  for (std::size_t i = 0; i < cases.size(); ++i) {
    const Case& c = cases[i];
    SCOPED_TRACE(c.name);
    const Eigen::VectorXd fixed_point = fit.values(c.features, true);
    EXPECT_NEAR(fit.error(fit.values(c.features, false)), c.floor, 1e-3);
    EXPECT_NEAR(fit.error(fixed_point), c.fixed_point, 1e-3);
    for (const char* method : {"LSTD, ", "TD, ", "Monte Carlo, "}) {
      for (const double error : errors(method + c.name)) EXPECT_GT(error, c.floor) << method;
    }
    const std::int64_t state = fit.most_visited();
    EXPECT_TRUE(has_mean_near(estimates(study, state, study.get_job("LSTD, " + c.name).position),
                              fixed_point[state]));
    if (i > 0) {
      EXPECT_TRUE(
          has_greater_mean(errors("LSTD, " + cases[i - 1].name), errors("LSTD, " + c.name)));
    }
    if (i < 2) {
      EXPECT_TRUE(has_mean_near(errors("LSTD, " + c.name), c.fixed_point));
      EXPECT_TRUE(has_mean_near(errors("TD, " + c.name), c.fixed_point));
      EXPECT_TRUE(
          has_greater_mean(exactly(c.floor), framework::compute_moments(errors("TD, network"))));
    } else {
      EXPECT_TRUE(has_greater_mean(errors("TD, " + c.name), errors("LSTD, " + c.name)));
      EXPECT_TRUE(has_greater_mean(errors("Monte Carlo, " + c.name), errors("LSTD, " + c.name)));
    }
  }
  EXPECT_TRUE(has_greater_mean(errors("TD, network"), errors("TD, tiles")));
}

}  // namespace
}  // namespace rlhost::testing
