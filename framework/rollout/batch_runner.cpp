// The cold paths of a batch: construction, evaluation times, the ends of runs, and errors.
#include "framework/rollout/batch_runner.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "framework/solving/policy.hpp"

namespace rlhost::framework {

BatchRunner::BatchRunner(const BlockContext& block, std::int64_t first_slot, std::int64_t lanes)
    : block_(block),
      recorder_(block.recorder),
      spaces_(block.job.problem().spaces()),
      first_slot_(first_slot),
      stepper_(block.job.problem(), make_seeds(StreamRole::environment, lanes),
               get_plugin_name(block.job.agent->plugin_id()),
               [](std::int64_t step, std::int64_t) { return text("on step ", step, ", "); }),
      discount_(block.job.problem().criterion.discount),
      storage_(lanes),
      discounted_(storage_.column(0.0)),
      weight_(storage_.column(1.0)),

      folds_batch_(recorder_.lockstep && recorder_.bins.width == 1 && !recorder_.has_episodes) {
  const PreparedJob& job = block.job;
  for (std::int64_t slot = first_slot; slot < first_slot + lanes; ++slot) {
    const std::int64_t run = block.result.first_run + slot;
    const std::int64_t stop = block.evaluator.get_next_time(run, 0);
    lanes_.push_back(
        {.slot = slot,
         .next_stop = stop,
         .cell = slot,
         .bin_end = recorder_.bins.width,
         .next_event = std::min(recorder_.bins.width, stop),
         .starts = Random::seeded(derive_stream_seed(job.seed, run, StreamRole::starts))});
  }

  agent_ = make_agent();

  for (std::size_t s = 0; s < recorder_.signal_count; ++s) {
    signals_.push_back(s == 0 ? batch_.reward : batch_.metrics[s - 1]);
    if (s == 0 || job.budget.counts_episodes) episode_sums_.push_back(storage_.column(0.0));
  }
  rows_.resize(recorder_.curves.size());
  open_bin();
  next_stop_ = job.budget.count;
  for (const Lane& lane : lanes_) next_stop_ = std::min(next_stop_, lane.next_stop);
  next_event_ = std::min(bin_end_, next_stop_);

  if (job.agent->needs(RLHOST_NEEDS_SIMULATOR))
    simulator_.emplace(job.problem(), make_seeds(StreamRole::environment, lanes), batch_,
                       std::bind_front(&Stepper::get_lane, &stepper_));
  if (job.agent->needs(RLHOST_NEEDS_EXPLORING_STARTS)) {
    const Model& model = *job.environment().get_model();
    for (std::int64_t s = 0; s < model.states; ++s) {
      if (!model.terminal(s)) start_states_.push_back(model.observation[s]);
    }
  }
  for (std::int64_t lane = 0; lane < lanes; ++lane) block.evaluator.begin_run(get_active_run(lane));
}

std::vector<std::uint64_t> BatchRunner::make_seeds(StreamRole role, std::int64_t count) const {
  std::vector<std::uint64_t> seeds;
  for (std::int64_t slot = first_slot_; slot < first_slot_ + count; ++slot)
    seeds.push_back(derive_stream_seed(block_.job.seed, block_.result.first_run + slot, role));
  return seeds;
}

AgentRuns BatchRunner::make_agent() const {
  const PreparedJob& job = block_.job;
  const Agent& agent = *job.agent;
  if (agent.is_learner()) return agent.create(make_seeds(StreamRole::agent, batch_.lanes));
  std::vector<SharedPolicy> policies(batch_.lanes, get_planner_policy(agent, job.solution));
  for (std::int64_t lane = 0; job.environment().varies() && lane < batch_.lanes; ++lane) {
    const SharedModel model = job.environment().get_model(
        stepper_.runs(), lane, require_extension(agent.plan).model_options);
    const auto solution = std::make_shared<const Solution>(solve(agent, model));
    block_.result.set_statistic("start_value", get_run_index(lane), solution->get_start_value());
    policies[lane] = get_planner_policy(agent, solution);
  }
  return make_policy_agent(std::move(policies), make_seeds(StreamRole::agent, batch_.lanes),
                           spaces_.actions());
}

void BatchRunner::start_anywhere(std::int64_t lane) {
  const std::int64_t state = start_states_[lanes_[lane].starts.below(start_states_.size())];
  stepper_.start_from(lane, state, call_tag_);
}

/// Returns whether the run goes on. Its end is inspected later, in the order of the runs.
bool BatchRunner::stop_at(std::int64_t lane, std::int64_t time) {
  if (time == recorder_.budget.count) return false;
  block_.evaluator.evaluate(get_active_run(lane), time);
  lanes_[lane].next_stop = block_.evaluator.get_next_time(get_run_index(lane), time);
  return true;
}

void BatchRunner::open_bin() {
  for (std::size_t c = 0; c < rows_.size(); ++c) rows_[c] = recorder_.curves[c].get_row(point_);
  bin_end_ = std::min(recorder_.budget.count, bin_end_ + recorder_.bins.width);
}

void BatchRunner::pass_step_event() {
  if (batch_.lanes == 0) return;
  if (stepper_.step_count() == bin_end_) {
    for (std::size_t c = 0; c < rows_.size(); ++c) {
      if (folds_batch_) {
        recorder_.curves[c].complete_point(point_, signals_[c]);
      } else {
        recorder_.curves[c].complete_point(point_);
      }
    }
    ++point_;
    open_bin();
  }
  if (stepper_.step_count() == recorder_.budget.count)
    return retire(UINT64_MAX >> (max_lane_count - batch_.lanes));
  if (stepper_.step_count() == next_stop_) {
    next_stop_ = recorder_.budget.count;
    for (std::int64_t lane = 0; lane < batch_.lanes; ++lane) {
      if (lanes_[lane].next_stop == stepper_.step_count()) stop_at(lane, stepper_.step_count());
      next_stop_ = std::min(next_stop_, lanes_[lane].next_stop);
    }
  }
  next_event_ = std::min(bin_end_, next_stop_);
}

/// Swaps each of the lanes with the last one in play, so that those in play stay together.
void BatchRunner::retire(std::uint64_t lanes) {
  while (lanes != 0) {
    const std::int64_t lane = max_lane_count - 1 - std::countl_zero(lanes);
    lanes ^= std::uint64_t{1} << lane;
    lanes_[lane].totals.steps = stepper_.step_count();
    const std::int64_t last = --batch_.lanes;
    if (lane == last) continue;
    stepper_.swap_lanes(lane, last);
    const PluginCallScope scope(agent_.plugin_id, CallKind::release, call_tag_);
    agent_.swap(agent_.self, lane, last);
    storage_.swap(lane, last);
    if (simulator_) simulator_->swap_lanes(lane, last);
    std::swap(lanes_[lane], lanes_[last]);
  }
}

/// Returns the bits of the ended episodes, for the lanes that are left.
std::uint64_t BatchRunner::drop_diverged(std::uint64_t ended) {
  for (std::size_t s = 0; folds_batch_ && s < signals_.size(); ++s)
    std::copy_n(signals_[s], batch_.lanes, rows_[s]);
  folds_batch_ = in_order_ = false;
  for (std::int64_t lane = batch_.lanes; lane-- > 0;) {
    if (!has(batch_.status[lane], RLHOST_DIVERGED)) continue;
    Lane& run = lanes_[lane];
    check_rewards(lane);
    run.diverged = true;
    block_.result.diverged.push_back({get_run_index(lane), stepper_.step_count()});
    const std::int64_t point =
        recorder_.budget.counts_episodes ? run.cell / block_.result.run_count : point_;
    for (CurveBuilder& curve : recorder_.curves) curve.mark_missing(run.slot, point);
    const std::uint64_t own = std::uint64_t{1} << lane;
    const std::uint64_t last = std::uint64_t{1} << (batch_.lanes - 1);
    ended = ((ended & ~own) | ((ended & last) != 0 ? own : 0)) & ~last;
    retire(own);
  }
  return ended;
}

/// An agent that diverged on such a reward is not to blame.
void BatchRunner::check_rewards(std::int64_t lane) const {
  const double earned = batch_.reward[lane] + episode_sums_[0][lane] + lanes_[lane].totals.returns +
                        recorder_.curves[0].get_total(lanes_[lane].slot);
  if (!std::isfinite(earned)) fail_on_rewards(block_.job.environment());
}

void BatchRunner::report_progress() {
  if (block_.monitor.cancelled) throw Cancelled();
  auto done = static_cast<double>(std::ssize(lanes_) - batch_.lanes);
  for (std::int64_t lane = 0; lane < batch_.lanes; ++lane) {
    constexpr std::int64_t max_episode_length = 100'000'000;
    if (recorder_.budget.counts_episodes && stepper_.get_time(lane) > max_episode_length &&
        block_.job.problem().get_time_limit().steps == 0) {
      block_.job.agent->entry().fail(text("an episode of run ", get_run_index(lane), " has lasted ",
                                          max_episode_length,
                                          " steps, and may never end; give a `step_limit`"));
    }
    const std::int64_t time =
        recorder_.budget.counts_episodes ? lanes_[lane].totals.episodes : stepper_.step_count();
    done += static_cast<double>(time) / static_cast<double>(recorder_.budget.count);
  }
  block_.monitor.completed_runs += done - std::exchange(reported_, done);
}

void fail_on_rewards(const Environment& environment) {
  throw StepError(get_plugin_name(environment.plugin_id) + " gave rewards that are not finite");
}

}  // namespace rlhost::framework
