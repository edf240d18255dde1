// Thompson sampling (Thompson, 1933): draws each arm's mean from its posterior, and pulls the best.
//
// After n pulls that paid a total of S, the posterior is
//   beta     Beta(1 + S, 1 + n − S), for rewards from 0 to 1
//   normal   N((μ₀ / σ₀² + S / σ²) / τ, 1 / τ), where τ = 1 / σ₀² + n / σ²
#pragma once

#include <algorithm>
#include <vector>

#include "action_value_method.hpp"

namespace bandit_agents {

struct ThompsonSampling {
  static constexpr auto name = "thompson_sampling";
  static constexpr auto help = "Pulls each arm with the posterior probability that it is the best";
  static constexpr std::uint64_t needs = bandit_needs;

  enum class Prior { normal, beta };
  Prior prior = Prior::normal;
  double initial_value = 0;
  double prior_sd = 1;
  double reward_sd = 1;

  std::vector<double> pulls, paid, mean, deviation, drawn;

  void declare(rlhost::Parameters& p) {
    p.choice("prior", prior, {"normal", "beta"},
             "The family of the posterior; beta needs rewards from 0 to 1");
    p.add("initial_value", initial_value, "The mean μ₀ of the normal prior").range(-1e100, 1e100);
    p.add("prior_sd", prior_sd, "The standard deviation σ₀ of the normal prior").range(1e-50, 1e50);
    p.add("reward_sd", reward_sd, "The assumed standard deviation σ of a reward")
        .range(1e-50, 1e50);
  }

  void prepare(rlhost::Task& task) {
    const auto arms = static_cast<std::size_t>(task.reserve(5, task.actions()) / 5);
    pulls = paid = drawn = std::vector(arms, 0.0);
    mean.assign(arms, prior == Prior::beta ? 0.5 : initial_value);
    deviation.assign(arms, prior_sd);
  }

  RLHOST_INLINE std::int64_t act(const rlhost::Observation& observation, rlhost::Random& random) {
    for (std::size_t arm = 0; arm < drawn.size(); ++arm) {
      drawn[arm] = prior == Prior::beta ? random.beta(1 + paid[arm], 1 + pulls[arm] - paid[arm])
                                        : random.normal(mean[arm], deviation[arm]);
    }
    return rlhost::greedy(rlhost::Row{drawn.data(), observation.legal.actions}, observation.legal,
                          random.bits());
  }

  void learn(const rlhost::Transition& step, rlhost::Random& /*random*/) {
    const double n = ++pulls[step.action];
    const double total = paid[step.action] += step.reward;
    if (prior == Prior::beta) {
      if (step.reward < 0 || step.reward > 1) {
        throw rlhost::Invalid(
            "prior",
            rlhost::text("a beta prior needs rewards from 0 to 1, and one was ", step.reward));
      }
      mean[step.action] = (1 + total) / (2 + n);
    } else {
      const double prior_precision = 1 / (prior_sd * prior_sd);
      const double reward_precision = 1 / (reward_sd * reward_sd);
      const double precision = prior_precision + n * reward_precision;
      mean[step.action] = (prior_precision * initial_value + reward_precision * total) / precision;
      deviation[step.action] = 1 / rlhost::sqrt(precision);
    }
  }

  void action_values(const rlhost::Observation& /*only*/, std::span<double> out) const {
    std::copy(mean.begin(), mean.end(), out.begin());
  }
  void visits(const rlhost::Observation& /*only*/, std::span<double> out) const {
    std::copy(pulls.begin(), pulls.end(), out.begin());
  }
};

}  // namespace bandit_agents
