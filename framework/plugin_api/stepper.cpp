#include "framework/plugin_api/stepper.hpp"

namespace rlhost::framework {
namespace {

bool is_within(const rlhost_interval& bounds, double x) {
  return x >= bounds.low && x <= bounds.high && std::isfinite(x);
}

}  // namespace

std::string describe_invalid_action(const Spaces& spaces, const rlhost_batch& batch,
                                    std::int64_t lane) {
  if (spaces.actions() > 0) {
    const std::int64_t action = batch.action[lane];
    const Legal legal = get_legal_actions(spaces, batch, lane);
    if (action < 0 || action >= spaces.actions() || !legal(static_cast<int>(action)))
      return text("chose the action ", action, ", which is not legal");
  }
  const double* x = batch.real_action + lane * std::ssize(spaces.real_action());
  for (const rlhost_interval& bounds : spaces.real_action()) {
    if (!is_within(bounds, *x)) {
      return text("chose ", bounds.name, " = ", *x, ", which is not a number from ", bounds.low,
                  " to ", bounds.high);
    }
    ++x;
  }
  return {};
}

std::string describe_invalid_observation(const Spaces& spaces, const rlhost_batch& batch,
                                         std::int64_t lane) {
  if (spaces.states() > 0 && (batch.state[lane] < 0 || batch.state[lane] >= spaces.states()))
    return text("gave the state ", batch.state[lane], ", which is out of range");
  const double* x = batch.vector + lane * std::ssize(spaces.vector());
  for (const rlhost_interval& coordinate : spaces.vector()) {
    if (!std::isfinite(*x))
      return text("gave ", coordinate.name, " = ", *x, ", which is not finite");
    ++x;
  }
  return {};
}

Stepper::Stepper(const Problem& problem, std::span<const std::uint64_t> seeds, std::string actor,
                 FormatLocation format_location)
    : batch(problem.spaces(), std::ssize(seeds)),
      environment_(problem.environment),
      runs_(environment_->create(seeds)),
      limit_(problem.get_time_limit()),
      state_count_(problem.spaces().states()),
      action_count_(problem.spaces().actions()),
      vector_size_(std::ssize(problem.spaces().vector())),
      times_(seeds.size()),
      actor_(std::move(actor)),
      format_location_(format_location) {}

std::string Stepper::render(std::int64_t lane) const {
  if (const auto& draw = environment_->draw) {
    const char* picture = "";
    call_plugin(runs_.plugin_id, CallKind::inspect, draw->draw, runs_.self, &batch, lane, &picture);
    return picture;
  }
  const Spaces& spaces = environment_->spaces();
  std::string line = state_count_ > 1 ? spaces.state_name(batch.state[lane]) : "";
  const double* x = batch.vector + lane * vector_size_;
  for (const rlhost_interval& coordinate : spaces.vector())
    line += text(line.empty() ? "" : " ", coordinate.name, "=", *x++);
  return line;
}

void Stepper::start_from(std::int64_t lane, std::int64_t state, CallTagSlot& tag) {
  call_environment(CallKind::reset, tag, require_extension(environment_->start).start_from, lane,
                   state);
  begin_episode(lane);
}

void Stepper::copy_lane(std::int64_t lane, const LaneRef& source, CallTagSlot& tag) {
  const PluginCallScope scope(runs_.plugin_id, CallKind::inspect, tag);
  call_plugin(require_extension(environment_->copy).copy, runs_.self, lane, source.runs,
              source.lane);
  const auto copy_array = [&](auto array, std::int64_t width) {
    for (std::int64_t i = 0; batch.*array != nullptr && i < width; ++i)
      (batch.*array)[lane * width + i] = (source.batch->*array)[source.lane * width + i];
  };
  copy_array(&rlhost_batch::state, 1);
  copy_array(&rlhost_batch::vector, vector_size_);
  copy_array(&rlhost_batch::legal, environment_->spaces().legal_words());
  copy_array(&rlhost_batch::player, 1);
  copy_array(&rlhost_batch::status, 1);
  times_[lane] = source.time;
}

void Stepper::swap_lanes(std::int64_t a, std::int64_t b) {
  const PluginCallScope scope(runs_.plugin_id, CallKind::release);
  runs_.swap(runs_.self, a, b);
  batch.swap(a, b);
  std::swap(times_[a], times_[b]);
}

bool Stepper::are_real_actions_valid() const {
  const double* action = batch.real_action;
  for (std::int64_t lane = 0; lane < batch.lanes; ++lane) {
    for (const rlhost_interval& bounds : environment_->spaces().real_action()) {
      if (!is_within(bounds, *action++)) return false;
    }
  }
  return true;
}

void Stepper::fail_on_action() const {
  for (std::int64_t lane = 0;; ++lane) {
    const std::string cause = describe_invalid_action(environment_->spaces(), batch, lane);
    if (!cause.empty())
      throw StepError(format_location_(step_count_ + 1, times_[lane] + 1) + actor_ + ' ' + cause);
  }
}

void Stepper::fail_on_observation(std::int64_t first_lane) const {
  for (std::int64_t lane = first_lane;; ++lane) {
    const std::string cause = describe_invalid_observation(environment_->spaces(), batch, lane);
    if (cause.empty()) continue;
    throw StepError(format_location_(step_count_, times_[lane]) + get_plugin_name(runs_.plugin_id) +
                    ' ' + cause);
  }
}

}  // namespace rlhost::framework
