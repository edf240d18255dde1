#include <cmath>

#include "framework/plugin_api/batch.hpp"
#include "plugins/agents/common/features.hpp"
#include "small_models.hpp"

namespace rlhost::testing {
namespace {

using common::FeatureChoice;
using Type = FeatureChoice::Type;
using Numbers = std::vector<double>;

/// The online λ-return algorithm (Sutton and Barto, section 12.4), from its definition: after each
/// step it redoes the whole episode, with dense vectors and no traces.
class OnlineLambdaReturn {
 public:
  OnlineLambdaReturn(Numbers weights, double discount, double lambda)
      : weights_(std::move(weights)), discount_(discount), lambda_(lambda) {}

  [[nodiscard]] double value(const Numbers& x) const {
    const double* w = weights_.data();
    double sum = 0;
    for (const double feature : x) sum += feature * *w++;
    return sum;
  }

  /// `next` is empty after termination.
  void learn(const Numbers& x, double alpha, double reward, const Numbers& next) {
    if (episode_.empty()) at_start_ = weights_;
    episode_.push_back({x, alpha, reward, value(next)});
    Numbers targets(episode_.size());
    double rest = episode_.back().next_value;
    for (std::size_t t = episode_.size(); t-- > 0;) {
      const Step& step = episode_[t];
      rest = targets[t] =
          step.reward + discount_ * ((1 - lambda_) * step.next_value + lambda_ * rest);
    }
    weights_ = at_start_;
    for (std::size_t t = 0; t < episode_.size(); ++t) {
      const double change = episode_[t].alpha * (targets[t] - value(episode_[t].x));
      double* w = weights_.data();
      for (const double feature : episode_[t].x) *w++ += change * feature;
    }
  }

  void end_episode() { episode_.clear(); }

 private:
  struct Step {
    Numbers x;
    double alpha, reward, next_value;
  };

  Numbers weights_, at_start_;
  double discount_, lambda_;
  std::vector<Step> episode_;
};

struct Case {
  const char* environment;
  const char* features_json;
  FeatureChoice features;
  double discount, lambda;
  int step_limit;
};

/// Plays 150 steps, and after each compares the value of the action just taken.
void expect_online_lambda_return(const Case& c) {
  SCOPED_TRACE(text(c.environment, ", ", c.features_json, ", λ = ", c.lambda));
  const Study study =
      run(one_agent(
              c.environment, "true_online_sarsa",
              text(R"({"epsilon": 0.3, "lambda": )", c.lambda, R"(, "features": )", c.features_json,
                   R"(, "step_size": {"initial": 0.8, "decay": 0.99, "per": "update"}})")),
          {"steps=1", text("discount=", c.discount)});
  const framework::PreparedJob& job = study.results[0].job;
  const Spaces& spaces = job.problem().spaces();
  const std::array<std::uint64_t, 2> seeds{1, 2};
  const auto environment = job.environment().create(std::span(seeds).first(1));
  const auto agent = job.agent->create(std::span(seeds).last(1));
  framework::Batch batch(spaces, 1);
  framework::Batch asked(spaces, 1);

  const common::Features features(c.features, spaces);
  const std::size_t size = static_cast<std::size_t>(features.size()) * spaces.actions();
  const auto act = [&] {
    framework::call_plugin(agent.act, agent.self, &batch);
    common::FeatureVector x = features.blank();
    features.encode({.vector = {batch.vector, spaces.vector().size()}}, x);
    Numbers dense(size);
    x.each([&](int i, double value) { dense[batch.action[0] * features.size() + i] = value; });
    return dense;
  };
  OnlineLambdaReturn reference(Numbers(size), c.discount, c.lambda);
  Numbers x;
  Numbers row(spaces.actions());
  const std::int64_t lane = 0;
  for (int update = 0, time = 0; update < 150; ++update) {
    if (time == 0) {
      framework::call_plugin(environment.reset, environment.self, &batch, &lane, 1);
      x = act();
    }
    const std::int64_t action = batch.action[0];
    std::copy_n(batch.vector, spaces.vector().size(), asked.vector);
    framework::call_plugin(environment.step, environment.self, &batch);
    const bool terminated = has(batch.status[0], RLHOST_TERMINATED);
    if (++time == c.step_limit && !terminated) batch.status[0] |= RLHOST_TRUNCATED;
    framework::call_plugin(agent.learn, agent.self, &batch);
    // After truncation too, this is the action that the agent would have gone on with.
    const Numbers next = terminated ? Numbers() : act();
    reference.learn(x, 0.8 * std::pow(0.99, update) / features.largest_square(), batch.reward[0],
                    next);

    framework::call_plugin(job.agent->tables.read, agent.self, 0, RLHOST_ACTION_VALUES, &asked,
                           row.data());
    // Values reach 100, and putting updates off may cost 16 of their 53 bits.
    ASSERT_NEAR(row[action], reference.value(x), 100 * 0x1p-37) << "after update " << update;
    x = next;
    if (terminated || time == c.step_limit) {
      reference.end_episode();
      time = 0;
    }
  }
}

TEST(TrueOnlineSarsa, HasTheWeightsOfTheOnlineLambdaReturn) {
  // In 120 steps the traces are settled at λ = 0.9, and some are dropped at 0.5.
  for (const double lambda : {0.0, 0.5, 0.9, 1.0}) {
    expect_online_lambda_return({"mountain_car",
                                 R"({"type": "tiles", "tiles": [3]})",
                                 {.type = Type::tiles, .tiles = {3}},
                                 1,
                                 lambda,
                                 120});
  }
  // The pole falls every 20 steps or so.
  expect_online_lambda_return({"cart_pole",
                               R"({"type": "tiles", "tilings": 3, "tiles": [2]})",
                               {.type = Type::tiles, .tilings = 3, .tiles = {2}},
                               0.9,
                               0.8,
                               25});
  expect_online_lambda_return({"mountain_car", R"("fourier")", {Type::fourier}, 0.95, 0.7, 120});
}

TEST(TrueOnlineSarsa, DiffersFromAccumulatingTracesOnARevisit) {
  // One state, α = λ = 0.5, γ = 0.5 and w = 4. First δ = −1, z = 0.5 and w = 3.5. Then δ = −0.75,
  // Q − Q_old = −0.5 and z = 0.125 + 0.5 (1 − 0.125).
  const Study study = run_on_rows(paying_loop, "true_online_sarsa",
                                  R"({"step_size": 0.5, "lambda": 0.5, "initial_value": 4})",
                                  {"steps=2", "discount=0.5"});
  EXPECT_DOUBLE_EQ(get_learned_tables(study).get_value({0}),
                   3.5 + (-0.75 - 0.5) * 0.5625 + 0.5 * 0.5);
}

TEST(TrueOnlineSarsa, KeepsATraceThatIsExactlyZero) {
  // With α = 2 and γλ = 1 the trace is 2, 0, 2, ..., and must still be followed just once. Each
  // update reflects the value in its return: 0 → 2 × 6 → 2 × 5 − 12 → 2 × 3 + 2.
  const Study study = run_on_rows(
      chain, "true_online_sarsa", R"({"step_size": 2, "lambda": 1})",
      {R"(agents[0].params.features={"type": "aggregation", "tiles": [1]})", "episodes=1"});
  EXPECT_DOUBLE_EQ(get_learned_tables(study).get_value({0}), 8);
}

TEST(TrueOnlineSarsa, KeepsToLegalActionsAndFlagsDivergence) {
  const Study legal = run_on_rows(narrowing, "true_online_sarsa", "{}", {"episodes=1000"});
  EXPECT_NEAR(get_learned_tables(legal).get_action_value({0}, "go"), -1, 1e-9);
  const Study wild =
      run(one_agent("mountain_car", "true_online_sarsa", R"({"step_size": 50})"), {"steps=10000"});
  EXPECT_EQ(wild.results[0].diverged.size(), 1);
}

}  // namespace
}  // namespace rlhost::testing
