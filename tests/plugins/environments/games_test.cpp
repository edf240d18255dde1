#include <algorithm>
#include <array>
#include <functional>
#include <set>
#include <string>
#include <vector>

#include "framework/manifest/manifest.hpp"
#include "framework/preparation/derived_policy.hpp"
#include "tests/plugins/environments/exact_values.hpp"

namespace rlhost::testing {
namespace {

void expect_start_and_live_values(const SolutionView& solution, const char* expected_start,
                                  const char* expected_live) {
  EXPECT_TRUE(rounds_to(solution->get_start_value(), expected_start));
  EXPECT_TRUE(rounds_to(solution->get_nonterminal_start_value(), expected_live));
}

/// The sum from which the policy always sticks, for each of the dealer's ten cards.
std::vector<int> get_sticking_sums(
    const SolutionView& solution, int first_card, int target,
    const std::function<SolutionView::State(int sum, int card)>& state) {
  std::vector<int> sums;
  for (int card = first_card; card < first_card + 10; ++card) {
    int sum = 12;
    while (sum < target && solution.get_action(state(sum, card)) == "hit") ++sum;
    sums.push_back(sum);
    for (; sum <= target; ++sum) EXPECT_EQ(solution.get_action(state(sum, card)), "stick");
  }
  return sums;
}

TEST(BlackjackAce11, ValuesAndPolicy) {
  const SolutionView best = solve_exactly("blackjack_ace11");
  EXPECT_EQ(best->model->states, 180);
  expect_start_and_live_values(best, "-0.03165356", "-0.07718408");
  EXPECT_TRUE(rounds_to(best.get_value({11, 6}), "0.3058639"));
  EXPECT_TRUE(rounds_to(best.get_value({16, 10}), "-0.5396520"));
  EXPECT_TRUE(rounds_to(best.get_value({21, 11}), "0.6672736"));
  const auto state = [](int sum, int card) { return SolutionView::State{sum, card}; };
  EXPECT_EQ(get_sticking_sums(best, 2, 21, state),
            (std::vector{12, 12, 12, 12, 12, 16, 16, 15, 15, 13}));
}

TEST(Blackjack, ValuesAndPolicy) {
  const SolutionView stick_at_20 = solve_exactly("blackjack", "{}", "stick_at_20");
  expect_start_and_live_values(stick_at_20, "-0.3501111", "-0.4148453");
  EXPECT_TRUE(rounds_to(stick_at_20.get_value({13, 2, 1}), "-0.2772042"));
  const SolutionView best = solve_exactly("blackjack");
  EXPECT_EQ(best->model->states, 200);
  expect_start_and_live_values(best, "-0.04311311", "-0.09259265");
  EXPECT_TRUE(rounds_to(best.get_value({13, 2, 1}), "0.04663613"));
  const auto hard = [](int sum, int card) { return SolutionView::State{sum, card, 0}; };
  const auto soft = [](int sum, int card) { return SolutionView::State{sum, card, 1}; };
  EXPECT_EQ(get_sticking_sums(best, 1, 21, hard),
            (std::vector{17, 13, 13, 12, 12, 12, 17, 17, 17, 17}));
  EXPECT_EQ(get_sticking_sums(best, 1, 21, soft),
            (std::vector{19, 18, 18, 18, 18, 18, 18, 18, 19, 19}));
}

TEST(Blackjack, ANaturalBeatsAThreeCard21) {
  constexpr double natural = 8.0 / 169;
  const SolutionView with_naturals = solve_exactly("blackjack");
  const Model& model = *with_naturals->model;
  // A natural wins unless the dealer also has one.
  EXPECT_NEAR(model.start[model.states], natural, 1e-15);
  EXPECT_NEAR(model.start_reward, natural * (1 - natural), 1e-15);

  // Without the rule it is played as an ordinary 21, which draws with 7-7-7.
  const SolutionView without_naturals = solve_exactly("blackjack", R"({"naturals": false})");
  EXPECT_EQ(without_naturals->model->start[model.states], 0);
  EXPECT_LE(without_naturals.get_value({21, 7, 1}), 1 - 1.0 / 169);
  double ordinary = 0;
  for (int card = 1; card <= 10; ++card) {
    ordinary += (card == 10 ? 4.0 : 1.0) / 13 * without_naturals.get_value({21, card, 1});
  }
  EXPECT_NEAR(with_naturals->get_start_value() - without_naturals->get_start_value(),
              natural * (1 - natural - ordinary), 1e-12);
}

void expect_reachable(const SolutionView& solution, std::int64_t states, std::size_t patterns) {
  const Model& model = *solution->model;
  std::set<std::int64_t> distinct_patterns;
  for (std::int64_t s = 0; s < model.states; ++s)
    distinct_patterns.insert(model.observation[s] % 27);
  EXPECT_EQ(model.states, states);
  EXPECT_EQ(distinct_patterns.size(), patterns);
}

TEST(Achieve31, FlexibleSpecials) {
  const SolutionView stick_at_25 = solve_exactly("achieve31", "{}", "stick_at_25");
  const SolutionView best = solve_exactly("achieve31");
  expect_reachable(best, 3760, 20);
  expect_start_and_live_values(stick_at_25, "-0.02075026", "-0.04668809");
  expect_start_and_live_values(best, "0.07955519", "0.1789992");
  EXPECT_TRUE(rounds_to(best.get_action_value({10, 20, 0, 0, 0}, "stick"), "-0.6726157"));
  EXPECT_TRUE(rounds_to(stick_at_25.get_action_value({10, 20, 0, 0, 0}, "hit"), "0.1256240"));
  EXPECT_TRUE(rounds_to(best.get_action_value({10, 20, 0, 0, 0}, "hit"), "0.2605993"));
  const auto no_specials = [](int sum, int card) {
    return SolutionView::State{card, sum, 0, 0, 0};
  };
  EXPECT_EQ(get_sticking_sums(best, 1, 31, no_specials),
            (std::vector{27, 27, 27, 26, 26, 26, 27, 27, 27, 27}));
}

TEST(Achieve31, LockedSpecials) {
  const char* locked = R"({"specials": "locked"})";
  const SolutionView best = solve_exactly("achieve31", locked);
  expect_reachable(best, 8640, 27);
  expect_start_and_live_values(solve_exactly("achieve31", locked, "stick_at_25"), "-0.02995262",
                               "-0.06739340");
  expect_start_and_live_values(best, "-0.008512297", "-0.01915267");
}

TEST(Achieve31, RejectsInconsistentParameters) {
  EXPECT_TRUE(contains(get_manifest_error(make_manifest("achieve31", R"({"target": 21})")),
                       "25 is above the target of 21"));
  EXPECT_TRUE(
      contains(get_manifest_error(make_manifest("achieve31", R"({"black_probability": 0})")),
               "ends at the deal"));
}

TEST(CardGames, SimulationAgreesWithTheSolution) {
  expect_simulation_agrees(run_manifest("blackjack/exact_values.json"));
  expect_simulation_agrees(run_manifest("blackjack_ace11/value_iteration.json"));
  expect_simulation_agrees(run_manifest("achieve31/exact_values.json"));
}

TEST(TicTacToe, BestResponses) {
  const auto value = [](const char* params, const char* policy = "null") {
    return solve_exactly("tic_tac_toe", params, policy)->get_start_value();
  };
  EXPECT_TRUE(rounds_to(value(R"({"side": "x"})"), "0.9947917"));
  EXPECT_TRUE(rounds_to(value(R"({"side": "o"})"), "0.9248677"));
  EXPECT_TRUE(rounds_to(value(R"({"side": "x"})", "uniform"), "0.2968254"));
  EXPECT_TRUE(rounds_to(value(R"({"side": "o"})", "uniform"), "-0.2968254"));
  EXPECT_NEAR(value(R"({"side": "x", "opponent_randomness": 0})"), 0, 1e-12);
  EXPECT_NEAR(value(R"({"side": "o", "opponent_randomness": 0})"), 0, 1e-12);
  // These rewards count only losses.
  EXPECT_NEAR(value(R"({"side": "o", "rewards": [0, 0, 1]})", "minimax"), 0, 1e-12);
  expect_simulation_agrees(run_manifest("tic_tac_toe/best_response.json"));
}

// Uniform play ends in a win for X, a draw and a win for O in 737, 160 and 363 of 1,260 games.
TEST(TicTacToe, MetricsAreIndependentOfRewards) {
  for (const std::string side : {"x", "o"}) {
    const Study study =
        run(make_manifest("tic_tac_toe", text(R"({"rewards": [0, 0, 0], "side": ")", side, "\"}")),
            {"agents[0].params.policy=uniform", "runs=100", "episodes=500"});
    const BlockResult& result = study.results[0];
    EXPECT_TRUE(
        has_mean_near(result.get_statistic(side == "x" ? "mean_win" : "mean_loss"), 737.0 / 1260));
    EXPECT_TRUE(has_mean_near(result.get_statistic("mean_draw"), 160.0 / 1260));
    EXPECT_TRUE(
        has_mean_near(result.get_statistic(side == "x" ? "mean_loss" : "mean_win"), 363.0 / 1260));
  }
}

TEST(Games, RenderStates) {
  EXPECT_EQ(render_state("blackjack", {13, 1, 1}),
            "dealer shows A\nyou hold 13, with a usable ace");
  EXPECT_EQ(render_state("blackjack_ace11", {4, 11}), "dealer shows 11\nyou hold 4");
  EXPECT_EQ(render_state("achieve31", {7, 25, 1, 0, 2}),
            "dealer shows 7\nyou hold 25, black 1 high, black 3 low");
  EXPECT_EQ(render_state("tic_tac_toe", {1, 0, 0, 0, 2, 0, 0, 0, 0}),
            " X | 1 | 2\n---+---+---\n 3 | O | 5\n---+---+---\n 6 | 7 | 8");
}

/// No planner supports two-player games, so these tests call the environment directly.
class SelfPlay : public ::testing::Test {
 protected:
  using Board = std::array<int, 9>;

  [[nodiscard]] Board decode_board(std::int64_t index) const {
    Board board{};
    problem.spaces().decode(index, board);
    return board;
  }

  framework::Document manifest =
      framework::parse_manifest(make_manifest("tic_tac_toe", R"({"side": "both"})"), "test.json");
  framework::Problem problem =
      framework::ComponentParser(get_catalogue(), framework::make_derived_policy)
          .parse_problem(framework::Node(manifest));
};

TEST_F(SelfPlay, CountsPositionsAndGames) {
  const framework::SharedModel model = problem.environment->get_model();
  ASSERT_EQ(model->states, 5478);
  std::vector<std::int64_t> game_counts(model->states, 1);
  std::array<std::set<std::int64_t>, 3> final_by_reward;
  // A move raises the index, so successors come first.
  for (std::int64_t s = model->states; s-- > 0;) {
    if (!model->terminal(s)) game_counts[s] = 0;
    for (std::int64_t pair = model->first_pair[s]; pair < model->first_pair[s + 1]; ++pair) {
      const std::int64_t next = model->next[model->first_outcome[pair]];
      game_counts[s] += game_counts[next];
      if (model->terminal(next)) final_by_reward.at(model->reward[pair] + 1).insert(next);
    }
  }
  EXPECT_EQ(game_counts[0], 255'168);
  EXPECT_EQ(final_by_reward[2].size(), 626U);
  EXPECT_EQ(final_by_reward[1].size(), 16U);
  EXPECT_EQ(final_by_reward[0].size(), 316U);

  std::set<Board> up_to_symmetry;
  for (std::int64_t s = 0; s < model->states; ++s) {
    Board b = decode_board(model->observation[s]);
    Board canonical = b;
    for (int turn = 0; turn < 4; ++turn) {
      b = {b[6], b[3], b[0], b[7], b[4], b[1], b[8], b[5], b[2]};
      canonical =
          std::min({canonical, b, Board{b[2], b[1], b[0], b[5], b[4], b[3], b[8], b[7], b[6]}});
    }
    up_to_symmetry.insert(canonical);
  }
  EXPECT_EQ(up_to_symmetry.size(), 765U);
}

TEST_F(SelfPlay, PlayersAlternateAndTheLastObservationIsTheFinalBoard) {
  const framework::EnvironmentRuns runs = problem.environment->create(std::array{std::uint64_t{0}});
  framework::Batch batch(problem.spaces(), 1);
  rlhost_error error{};
  const std::int64_t lane = 0;
  ASSERT_EQ(runs.reset(runs.self, &batch, &lane, 1, &error), RLHOST_OK);
  int turn = 0;
  for (const int square : {0, 3, 1, 4, 8, 5}) {
    EXPECT_FALSE(has(batch.status[0], RLHOST_TERMINATED));
    EXPECT_EQ(batch.player[0], turn++ % 2);
    batch.action[0] = square;
    ASSERT_EQ(runs.step(runs.self, &batch, &error), RLHOST_OK);
  }
  EXPECT_EQ(batch.status[0], RLHOST_TERMINATED);
  EXPECT_EQ(batch.reward[0], -1);
  EXPECT_EQ(decode_board(batch.state[0]), (Board{1, 1, 0, 2, 2, 2, 0, 0, 1}));
}

}  // namespace
}  // namespace rlhost::testing
