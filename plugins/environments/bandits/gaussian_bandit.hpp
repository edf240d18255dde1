// The ten-armed testbed (Sutton and Barto, section 2.3), and its drifting form (exercise 2.5).
//
// Each run draws every arm's mean from N(centre, mean_sd²). On each step every mean first moves by
// N(0, walk_sd²), and the reward is then the selected arm's mean plus N(0, reward_sd²).
#pragma once

#include <rlhost/environment.hpp>
#include <rlhost/simd.hpp>

namespace bandits {

struct GaussianBandit {
  static constexpr auto name = "gaussian_bandit";
  static constexpr auto help =
      "Arms with normal rewards, whose means may drift; by default the ten-armed testbed";

  int arms = 10;
  double centre = 0;
  double mean_sd = 1;
  double reward_sd = 1;
  double walk_sd = 0;

  rlhost::simd::Array means;
  double* best_mean = nullptr;

  void declare(rlhost::Parameters& p) {
    p.add("arms", arms, "The number of arms").range(1, 100'000);
    p.add("centre", centre, "The mean of the arms' means").range(-1e100, 1e100);
    p.add("mean_sd", mean_sd, "The standard deviation of the arms' means").range(0, 1e100);
    p.add("reward_sd", reward_sd, "The standard deviation of a reward").range(0, 1e100);
    p.add("walk_sd", walk_sd, "The standard deviation of each mean's drift in a step")
        .range(0, 1e100);
  }

  [[nodiscard]] rlhost::Description describe() const {
    // A plot cannot show more, and each gauge adds to the output size.
    constexpr int max_gauge_count = 20;
    std::vector<std::string> gauges;
    for (int arm = 1; arm <= std::min(arms, max_gauge_count); ++arm)
      gauges.push_back(rlhost::text("mean_", arm));
    return {.factors = {{"state", 1}},
            .actions = rlhost::numbered(1, arms),
            .discount = 0,
            .continuing = true,
            .varies_by_run = mean_sd > 0,
            .varies_over_time = walk_sd > 0,
            .metrics = {"optimal_action", "regret"},
            .gauges = gauges};
  }

  void allocate(rlhost::simd::Storage& storage) {
    means = storage.array(arms, centre);
    best_mean = storage.column(centre);
  }

  template <class L>
  void begin_run(const L& lanes) {
    perturb_means(lanes, mean_sd);
  }

  template <class L>
  void reset(const L& lanes) {
    lanes.set_state(0);
  }

  template <class L>
  RLHOST_INLINE void step(const L& lanes) {
    using rlhost::select;
    if (walk_sd > 0) perturb_means(lanes, walk_sd);
    const auto mean = means.cell(lanes, lanes.actions()).get();
    const auto best = lanes.load(best_mean);
    lanes.set_reward(reward_sd > 0 ? mean + reward_sd * lanes.normal() : mean);
    lanes.set_metric(0, select(mean == best, 1.0, 0.0));
    lanes.set_metric(1, best - mean);
  }

  void gauges(std::int64_t lane, std::span<double> values) const { means.copy_lane(lane, values); }

  template <class L>
  RLHOST_INLINE void perturb_means(const L& lanes, double deviation) {
    using rlhost::max;
    typename L::Real best = -rlhost::infinity;
    for (int arm = 0; arm < arms; ++arm) {
      const auto mean = means.get(lanes, arm) + deviation * lanes.normal();
      means.set(lanes, arm, mean);
      best = max(mean, best);
    }
    lanes.store(best_mean, best);
  }
};

}  // namespace bandits
