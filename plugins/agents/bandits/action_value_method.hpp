// What the bandit methods that estimate each arm's value share (Sutton and Barto, section 2.4):
//
//   Q(a) ← Q(a) + α (R − Q(a))
#pragma once

#include <rlhost/simd.hpp>

namespace bandit_agents {

inline constexpr std::uint64_t bandit_needs =
    RLHOST_NEEDS_ONE_STATE | RLHOST_NEEDS_DISCRETE_ACTIONS;

struct ActionValueMethod {
  static constexpr std::uint64_t needs = bandit_needs;

  rlhost::Schedule step_size = rlhost::Schedule::sample_average();
  double initial_value = 0;

  int arms = 0;
  rlhost::simd::Array q, pulls;
  rlhost::simd::LaneRate alpha;

  void declare_estimates(rlhost::Parameters& p) {
    p.add("step_size", step_size, "The step size α; \"1/n\" gives sample averages").range(0, 1);
    p.add("initial_value", initial_value, "The first estimate of every value").range(-1e100, 1e100);
  }

  void prepare(rlhost::Task& task) {
    arms = task.actions();
    task.reserve(2, arms);
  }

  void allocate_estimates(rlhost::simd::Storage& storage) {
    q = storage.array(arms, initial_value);
    pulls = storage.array(arms);
    if (!step_size.by_visit()) alpha = {step_size, storage};
  }

  template <class L>
  RLHOST_INLINE void update(const L& lanes) {
    const auto count = pulls.cell(lanes, lanes.actions());
    const auto n = count.get() + 1.0;
    const auto estimate = q.cell(lanes, lanes.actions());
    const auto value = estimate.get();
    count.set(n);
    estimate.set(value +
                 (step_size.by_visit() ? step_size(n) : alpha(lanes)) * (lanes.reward() - value));
    alpha.count(lanes);
  }

  void action_values(std::int64_t lane, const rlhost::Observation& /*only*/,
                     std::span<double> out) const {
    q.copy_lane(lane, out);
  }
  void set_action_values(std::int64_t lane, const rlhost::Observation& /*only*/,
                         std::span<const double> values) const {
    q.set_lane(lane, values);
  }
  void visits(std::int64_t lane, const rlhost::Observation& /*only*/, std::span<double> out) const {
    pulls.copy_lane(lane, out);
  }
};

}  // namespace bandit_agents
