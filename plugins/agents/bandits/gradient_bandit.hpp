// The gradient bandit (Sutton and Barto, section 2.8). With π = softmax H, for every arm a
//
//   H(a) ← H(a) + α (R − R̄) (1[a = A] − π(a))
//
// The baseline R̄ is the mean of the earlier rewards, and the first reward itself on the first step.
#pragma once

#include "action_value_method.hpp"

namespace bandit_agents {

struct GradientBandit {
  static constexpr auto name = "gradient_bandit";
  static constexpr auto help = "Climbs the gradient of the reward with softmax preferences";
  static constexpr std::uint64_t needs = bandit_needs;

  rlhost::Schedule step_size{0.1};
  bool baseline = true;

  int arms = 0;
  rlhost::simd::Array preference;
  rlhost::simd::Array weight;  // π(a) × total
  double* total = nullptr;
  double* mean_reward = nullptr;
  double* pulls = nullptr;
  rlhost::simd::LaneRate alpha;

  void declare(rlhost::Parameters& p) {
    p.add("step_size", step_size, "The step size α").range(0, 1e6);
    p.add("baseline", baseline, "Whether rewards are measured against their mean");
  }

  void prepare(rlhost::Task& task) {
    arms = task.actions();
    task.reserve(2, arms);
  }

  void allocate(rlhost::simd::Storage& storage) {
    preference = storage.array(arms);
    weight = storage.array(arms);
    total = storage.column(0.0);
    mean_reward = storage.column(0.0);
    pulls = storage.column(0.0);
    alpha = {step_size, storage};
  }

  /// Calls write(arm, weight) with the softmax weights, and returns their sum.
  template <class Group, class Legal, class Write>
  RLHOST_INLINE Group::Real softmax(const Group& lanes, const Legal& legal, Write write) const {
    using rlhost::select;
    const auto highest = rlhost::row_max(preference.row(lanes), legal);
    typename Group::Real sum = 0.0;
    preference.row(lanes).each([&](int arm, const auto& h) RLHOST_LAMBDA {
      auto share = rlhost::exp(h - highest);
      if (!legal.all()) share = select(legal(arm), share, 0.0);
      write(arm, share);
      sum = sum + share;
    });
    return sum;
  }

  template <class L>
  RLHOST_INLINE L::Index act(const L& lanes) {
    using rlhost::count_if;
    const auto sum = softmax(lanes, lanes.legal(), [&](int arm, const auto& share) RLHOST_LAMBDA {
      weight.set(lanes, arm, share);
    });
    lanes.store(total, sum);
    const auto drawn = lanes.uniform() * sum;
    typename L::Real passed = 0.0;
    typename L::Index chosen = 0;
    weight.row(lanes).each([&](int /*arm*/, const auto& share) RLHOST_LAMBDA {
      passed = passed + share;
      chosen = count_if(!(passed > drawn), chosen);
    });
    return chosen;
  }

  template <class L>
  RLHOST_INLINE void learn(const L& lanes) {
    using rlhost::select;
    const auto reward = lanes.reward();
    const auto n = lanes.load(pulls) + 1.0;
    const auto mean = select(n == 1.0, reward, lanes.load(mean_reward));
    const auto push = alpha(lanes) * (baseline ? reward - mean : reward);
    const auto push_per_weight = push / lanes.load(total);
    const auto action = lanes.action();
    for (int arm = 0; arm < arms; ++arm) {
      const auto change =
          select(action == arm, push, 0.0) - push_per_weight * weight.get(lanes, arm);
      preference.set(lanes, arm, preference.get(lanes, arm) + change);
    }
    lanes.store(mean_reward, mean + (reward - mean) / n);
    lanes.store(pulls, n);
    alpha.count(lanes);
  }

  void policy(std::int64_t lane, const rlhost::Observation& observation,
              std::span<double> out) const {
    const double sum = softmax(rlhost::simd::ScalarGroup{lane}, observation.legal,
                               [&](int arm, double share) { out[arm] = share; });
    for (double& share : out) share /= sum;
  }
};

}  // namespace bandit_agents
