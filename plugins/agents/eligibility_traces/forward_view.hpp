// The offline λ-return algorithm (Sutton and Barto, section 12.1). When an episode ends, each
// estimate that it visited moves, in the order of the visits, towards
//
//   G(t) = R + γ ((1 − λ) V' + λ G(t + 1))
//
// V' is the estimate of the next state, or of the next state and action, as it was in the episode.
#pragma once

#include <cstdint>
#include <vector>

#include <rlhost/agent.hpp>

#include "../common/episode.hpp"
#include "../common/tabular.hpp"
#include "with_lambda.hpp"

namespace eligibility_traces {

template <class Subject>
class ForwardView : public WithLambda<Subject> {
 public:
  using Subject::discount;
  using Subject::values;
  using WithLambda<Subject>::lambda;

  void prepare(rlhost::Task& task) {
    Subject::prepare(task);
    common::require_episodes(task);
  }

  void learn(const rlhost::Transition& step, rlhost::Random& random) {
    const std::int64_t cell = Subject::cell(step);
    if (episode_.size() == common::longest_wait) back_up(values[cell]);
    episode_.push_back({cell, step.reward});
    if (step.ended()) back_up(Subject::final_value(step, random));
    Subject::count(step);
  }

 private:
  struct Step {
    std::int64_t cell;
    double target;  ///< The reward, until the episode ends.
  };

  /// `rest` is what follows the last step.
  void back_up(double rest) {
    for (auto step = episode_.rbegin(); step != episode_.rend(); ++step) {
      step->target += discount * rest;
      rest = (1 - lambda) * values[step->cell] + lambda * step->target;
    }
    for (const Step& step : episode_) values.update(step.cell, step.target);
    episode_.clear();
  }

  std::vector<Step> episode_;
};

struct LambdaReturnPrediction : ForwardView<common::Prediction> {
  static constexpr auto name = "lambda_return_prediction";
  static constexpr auto help = "Forward-view TD(λ): estimates a policy's values from λ-returns";
};

struct LambdaReturnControl : ForwardView<common::Control> {
  static constexpr auto name = "lambda_return";
  static constexpr auto help = "Forward-view SARSA(λ): improves an ε-greedy policy from λ-returns";
};

}  // namespace eligibility_traces
