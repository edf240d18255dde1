#include "framework/rollout/episode_runner.hpp"

#include <algorithm>
#include <format>

namespace rlhost::framework {

EpisodeRunner::EpisodeRunner(Problem problem, std::uint64_t seed, std::optional<LaneRef> source)
    : problem_(std::move(problem)),
      stepper_(problem_, {&seed, 1}, "the policy",
               [](std::int64_t, std::int64_t step) {
                 return std::format("step {} of an episode: ", step);
               }),
      simulator_(problem_, {&seed, 1}, stepper_.batch,
                 std::bind_front(&Stepper::get_lane, &stepper_)),
      source_(source),

      probabilities_(problem_.spaces().actions()) {}

void EpisodeRunner::reset() {
  totals_.undiscounted_return = totals_.discounted_return = 0;
  totals_.metrics.assign(detail::get_list_length(problem_.spaces().description().metrics), 0);
  discount_weight_ = 1;
  const std::int64_t lane = 0;
  if (source_) stepper_.copy_lane(lane, *source_);
  stepper_.reset({&lane, 1});
  if (has_ended()) accumulate();
}

void EpisodeRunner::step(int action) {
  stepper_.batch.action[0] = action;
  advance();
}

void EpisodeRunner::step(std::span<const double> action) {
  std::ranges::copy(action, stepper_.batch.real_action);
  advance();
}

void EpisodeRunner::step(const Policy& policy, Random& random) {
  if (batch().action != nullptr) return step(sample_discrete_action(policy, random));
  policy.sample_action(batch(), 0, get_time(), random, stepper_.batch.real_action);
  advance();
}

void EpisodeRunner::advance() {
  stepper_.step();
  accumulate();
}

void EpisodeRunner::accumulate() {
  totals_.undiscounted_return += batch().reward[0];
  totals_.discounted_return += discount_weight_ * batch().reward[0];
  discount_weight_ *= problem_.criterion.discount;
  for (std::size_t m = 0; m < totals_.metrics.size(); ++m)
    totals_.metrics[m] += batch().metrics[m][0];
}

int EpisodeRunner::sample_discrete_action(const Policy& policy, Random& random) {
  policy.get_probabilities(batch(), 0, get_time(), probabilities_.data());
  const int action = random.categorical(probabilities_);
  if (!batch().get_legal_actions(0)(action))
    throw std::runtime_error(
        std::format("a policy chose the action {}, which is not legal", action));
  return action;
}

Trajectory EpisodeRunner::run_episode(const Policy& policy, Random& random,
                                      std::int64_t step_limit) {
  Trajectory trajectory;
  reset();
  while (true) {
    // The length is capped, because a policy that never terminates would exhaust the memory.
    if (problem_.environment->grid && get_time() <= default_step_limit)
      trajectory.states.push_back(batch().state[0]);
    if (has_ended() || get_time() == step_limit) break;
    step(policy, random);
  }
  trajectory.finished = has_terminated();
  return trajectory;
}

std::vector<Trajectory> EpisodeRunner::sample_trajectories(const Policy& policy,
                                                           std::uint64_t seed) {
  constexpr int max_attempts = 24;
  constexpr std::size_t max_count = 6;
  std::vector<Trajectory> samples;
  if (!problem_.environment->grid) return samples;
  // A loop-free path visits each state at most once, and a looping one must stay drawable.
  const std::int64_t step_limit = std::min(problem_.spaces().states(), default_step_limit);
  Random random = Random::seeded(seed);
  for (int attempt = 0; attempt < max_attempts && samples.size() < max_count; ++attempt) {
    Trajectory sample = run_episode(policy, random, step_limit);
    const auto get_start = [](const Trajectory& other) { return other.states[0]; };
    if (!std::ranges::contains(samples, sample.states[0], get_start))
      samples.push_back(std::move(sample));
  }
  return samples;
}

}  // namespace rlhost::framework
