// Steps the lanes of an environment: validates actions and observations, and applies the time
// limit. Training, evaluation, tree search and Python all use it. Only conformance/ steps its
// runs in a loop of its own, so that it checks plugins independently of this code.
#pragma once

#include <cmath>
#include <cstdint>
#include <span>
#include <stdexcept>
#include <string>

#include <rlhost/math.hpp>

#include "framework/plugin_api/batch.hpp"
#include "framework/plugin_api/environment.hpp"

namespace rlhost::framework {

/// An action or an observation that violates the ABI.
class StepError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// These return the predicate of an error message, or an empty string for a valid lane.
std::string describe_invalid_action(const Spaces& spaces, const rlhost_batch& batch,
                                    std::int64_t lane);
std::string describe_invalid_observation(const Spaces& spaces, const rlhost_batch& batch,
                                         std::int64_t lane);

/// Refers to a lane that can be copied.
struct LaneRef {
  void* runs;
  const rlhost_batch* batch;
  std::int64_t lane, time;
};

/// The first `batch.lanes` lanes are active. Members throw StepError or PluginError.
class Stepper {
 public:
  /// Returns the prefix of a StepError's message.
  using FormatLocation = std::string (*)(std::int64_t step_count, std::int64_t episode_step);

  /// Creates a lane for each seed. `actor` names the source of the actions in messages.
  Stepper(const Problem& problem, std::span<const std::uint64_t> seeds, std::string actor,
          FormatLocation format_location);

  [[nodiscard]] const EnvironmentRuns& runs() const { return runs_; }
  /// The steps taken since construction, and in a lane's current episode.
  [[nodiscard]] std::int64_t step_count() const { return step_count_; }
  [[nodiscard]] std::int64_t get_time(std::int64_t lane) const { return times_[lane]; }
  [[nodiscard]] LaneRef get_lane(std::int64_t lane) const {
    return {runs_.self, &batch, lane, times_[lane]};
  }
  [[nodiscard]] bool has_ended(std::int64_t lane) const {
    return has(batch.status[lane], RLHOST_TERMINATED | RLHOST_TRUNCATED);
  }
  /// Returns the environment's own picture, or else the observation as text.
  [[nodiscard]] std::string render(std::int64_t lane) const;

  /// An episode may terminate at its reset.
  RLHOST_INLINE void reset(std::span<const std::int64_t> lanes,
                           CallTagSlot& tag = get_thread_call_tag()) {
    call_environment(CallKind::reset, tag, runs_.reset, lanes.data(), std::ssize(lanes));
    for (const std::int64_t lane : lanes) begin_episode(lane);
  }
  /// Requires the start extension.
  void start_from(std::int64_t lane, std::int64_t state, CallTagSlot& tag = get_thread_call_tag());
  /// Copies a lane's state, observation and time. Requires the copy extension.
  void copy_lane(std::int64_t lane, const LaneRef& source,
                 CallTagSlot& tag = get_thread_call_tag());
  void swap_lanes(std::int64_t a, std::int64_t b);

  void step() {
    validate_actions(batch.lanes);
    const PluginCallScope scope(runs_.plugin_id, CallKind::step);
    advance(batch.lanes);
  }

  // The two halves of step(), for a hot loop. `lane_count` must equal `batch.lanes`; a constant
  // removes the loops. `Plain` omits the branches of the features that is_plain() excludes.
  [[nodiscard]] bool is_plain() const {
    return batch.state != nullptr && batch.action != nullptr && batch.legal == nullptr &&
           batch.vector == nullptr && limit_.steps == 0;
  }

  template <bool Plain = false>
  RLHOST_INLINE void validate_actions(std::int64_t lane_count) const {
    if (!(Plain || batch.action != nullptr ? are_below(batch.action, lane_count, action_count_)
                                           : are_real_actions_valid())) [[unlikely]]
      fail_on_action();
    for (std::int64_t lane = 0; !Plain && batch.legal != nullptr && lane < lane_count; ++lane) {
      if (!batch.get_legal_actions(lane)(static_cast<int>(batch.action[lane]))) fail_on_action();
    }
  }

  /// The caller sets the thread's call tag.
  template <bool Plain = false>
  RLHOST_INLINE void advance(std::int64_t lane_count) {
    error_.check(runs_.step(runs_.self, &batch, &error_));
    ++step_count_;
    std::int64_t* const __restrict times = times_.data();
    std::int64_t* const __restrict status = batch.status;
    for (std::int64_t lane = 0; lane < lane_count; ++lane) ++times[lane];
    if (const TimeLimit limit = limit_; !Plain && limit.steps > 0) {
      for (std::int64_t lane = 0; lane < lane_count; ++lane)
        status[lane] |= times[lane] == limit.steps ? limit.status : 0;
    }
    validate_observations<Plain>(0, lane_count);
  }

  Batch batch;

 private:
  /// Branch-free, so that it vectorises: a value outside [0, end) sets the sign bit.
  RLHOST_INLINE static bool are_below(const std::int64_t* values, std::int64_t count,
                                      std::int64_t end) {
    std::uint64_t signs = 0;
    for (std::int64_t i = 0; i < count; ++i)
      signs |= as_word(values[i]) | (~as_word(values[i]) + as_word(end));
    return as_index(signs) >= 0;
  }

  /// Adding 1 to the largest exponent carries into the sign bit.
  RLHOST_INLINE static bool are_finite(const double* values, std::int64_t count) {
    std::uint64_t signs = 0;
    for (std::int64_t i = 0; i < count; ++i)
      signs |= (bits_of(values[i]) & bits_of(infinity)) + (std::uint64_t{1} << 52);
    return as_index(signs) >= 0;
  }

  template <bool Plain = false>
  RLHOST_INLINE void validate_observations(std::int64_t first_lane, std::int64_t count) const {
    if (((Plain || batch.state != nullptr) &&
         !are_below(batch.state + first_lane, count, state_count_)) ||
        (!Plain && batch.vector != nullptr &&
         !are_finite(batch.vector + first_lane * vector_size_, count * vector_size_))) [[unlikely]]
      fail_on_observation(first_lane);
  }

  RLHOST_INLINE void begin_episode(std::int64_t lane) {
    times_[lane] = 0;
    validate_observations(lane, 1);
  }

  template <class Function, class... Arguments>
  RLHOST_INLINE void call_environment(CallKind kind, CallTagSlot& tag, Function* function,
                                      Arguments... arguments) {
    const PluginCallScope scope(runs_.plugin_id, kind, tag);
    error_.check(function(runs_.self, &batch, arguments..., &error_));
  }

  [[nodiscard]] bool are_real_actions_valid() const;
  [[noreturn]] void fail_on_action() const;
  [[noreturn]] void fail_on_observation(std::int64_t first_lane) const;

  std::shared_ptr<const Environment> environment_;
  EnvironmentRuns runs_;
  TimeLimit limit_;
  std::int64_t state_count_, action_count_, vector_size_, step_count_ = 0;
  std::vector<std::int64_t> times_;
  std::string actor_;
  FormatLocation format_location_;
  ErrorBuffer error_;
};

}  // namespace rlhost::framework
