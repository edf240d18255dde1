#include "framework/rollout/run_recorder.hpp"

#include <cmath>

#include "framework/base/error.hpp"

namespace rlhost::framework {

RunRecorder::RunRecorder(const JobSpec& job, std::int64_t run_count, bool is_single_batch)
    : budget(job.budget),
      bins(budget.count),
      has_episodes(job.problem().has_episodes()),
      is_discounted(has_episodes && job.problem().criterion.discount < 1),
      lockstep(is_single_batch && !budget.counts_episodes),
      totals(run_count) {
  std::vector<std::string> names = to_strings(job.problem().spaces().description().metrics);
  names.insert(names.begin(), budget.counts_episodes ? "return" : "reward");
  signal_count = names.size();
  if (has_episodes) names.emplace_back(budget.counts_episodes ? "steps" : "episodes");
  if (budget.counts_episodes && is_discounted) names.emplace_back("discounted_return");
  const std::vector<std::int64_t> x = bins.get_ends();
  const auto kind = lockstep ? CurveBuilder::Kind::lockstep : CurveBuilder::Kind::bins;
  for (const std::string& name : names) curves.emplace_back(name, x, run_count, kind);
}

void RunRecorder::finish(BlockResult& result) {
  const auto add_statistic = [&](const std::string& name, auto compute_value) {
    std::vector<double>& values = result.get_or_add_statistic(name);
    for (std::int64_t slot = 0; slot < std::ssize(totals); ++slot)
      values[slot] = compute_value(slot);
  };
  const auto get_steps = [&](std::int64_t slot) { return static_cast<double>(totals[slot].steps); };
  const auto get_episodes = [&](std::int64_t slot) {
    return static_cast<double>(totals[slot].episodes);
  };
  const std::size_t first_curve = result.curves.size();
  for (CurveBuilder& curve : curves) result.curves.push_back(curve.finish());

  add_statistic("steps", get_steps);
  add_statistic("mean_reward", [&](auto slot) {
    return get_steps(slot) == 0 ? NAN : curves[0].get_total(slot) / get_steps(slot);
  });
  if (has_episodes) {
    add_statistic("episodes", get_episodes);
    add_statistic("mean_return",
                  [&](auto slot) { return totals[slot].returns / get_episodes(slot); });
  }
  if (is_discounted) {
    add_statistic("mean_discounted_return",
                  [&](auto slot) { return totals[slot].discounted_returns / get_episodes(slot); });
  }
  const auto length = static_cast<double>(budget.count);
  for (std::size_t c = 0; c < (budget.counts_episodes ? curves.size() : signal_count); ++c) {
    const std::string& name = result.curves[first_curve + c].name;
    if (result.find_statistic("mean_" + name) == nullptr)
      add_statistic("mean_" + name, [&](auto slot) { return curves[c].get_total(slot) / length; });
    add_statistic("final_" + name, [&](auto slot) { return curves[c].get_final_mean(slot); });
  }
}

}  // namespace rlhost::framework
