// Runs single episodes on one instance of an environment, for evaluation, plots and `rlhost play`.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "framework/experiment/block_result.hpp"
#include "framework/plugin_api/policy.hpp"
#include "framework/plugin_api/stepper.hpp"
#include "framework/rollout/simulator.hpp"

namespace rlhost::framework {

class EpisodeRunner {
 public:
  /// Bounds a test episode where the problem has no limit.
  static constexpr std::int64_t default_step_limit = 10'000;

  struct Totals {
    double undiscounted_return = 0, discounted_return = 0;
    std::vector<double> metrics{};
  };

  /// With a `source`, every episode starts from a copy of that lane, which must outlive this
  /// object.
  EpisodeRunner(Problem problem, std::uint64_t seed, std::optional<LaneRef> source = {});

  [[nodiscard]] const Stepper& stepper() const { return stepper_; }
  [[nodiscard]] const Batch& batch() const { return stepper_.batch; }
  /// The sums over the current episode.
  [[nodiscard]] const Totals& totals() const { return totals_; }
  [[nodiscard]] std::int64_t get_time() const { return stepper_.get_time(0); }
  [[nodiscard]] bool has_terminated() const { return has(batch().status[0], RLHOST_TERMINATED); }
  [[nodiscard]] bool has_ended() const { return stepper_.has_ended(0); }

  /// The episode may terminate immediately.
  void reset();
  void step(int action);
  void step(std::span<const double> action);
  void step(const Policy& policy, Random& random);
  [[nodiscard]] int sample_discrete_action(const Policy& policy, Random& random);
  /// Stops after `step_limit` steps, unless that is negative.
  Trajectory run_episode(const Policy& policy, Random& random, std::int64_t step_limit);
  /// Returns a few episodes with distinct start states; none unless the environment has a grid.
  std::vector<Trajectory> sample_trajectories(const Policy& policy, std::uint64_t seed);

 private:
  void advance();
  void accumulate();

  Problem problem_;
  Stepper stepper_;
  Simulator simulator_;
  std::optional<LaneRef> source_;
  Totals totals_;
  double discount_weight_ = 1;
  std::vector<double> probabilities_;
};

}  // namespace rlhost::framework
