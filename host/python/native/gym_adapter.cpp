#include "host/python/native/gym_adapter.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include <rlhost/host.hpp>

#include "framework/base/error.hpp"
#include "framework/base/services.hpp"
#include "framework/experiment/job.hpp"

namespace rlhost::python {

using namespace framework;

GymAdapter::GymAdapter(Problem problem, std::int64_t count, Options options)
    : problem_(std::move(problem)), options_(options) {
  const std::int64_t bytes =
      256 + problem_.spaces().actions() + 16 * std::ssize(problem_.spaces().vector());
  Host(&get_host_services())
      .require_memory(static_cast<double>(count) * static_cast<double>(bytes),
                      std::format("{} environments", count));
  instances_.resize(count);
  instance_index_.resize(count);
  constexpr std::int64_t max_model_bytes = 32'000'000;
  const SharedModel model = problem_.environment->try_get_model(0, max_model_bytes);
  if (model != nullptr && model->start[model->states] > 0)
    terminal_at_reset_state_ = problem_.spaces().states();
}

void GymAdapter::call_stepper(auto function) {
  is_seeded_ = false;
  function(*stepper_);
  is_seeded_ = true;
}

void GymAdapter::seed(std::span<const std::uint64_t> seeds) {
  if (seeds.size() != instances_.size())
    throw InputError(std::format("expected {} seeds, not {}", instances_.size(), seeds.size()));
  // Each instance gets the stream of run 0 of a manifest with its seed.
  std::vector<std::uint64_t> streams(seeds.begin(), seeds.end());
  for (std::uint64_t& seed : streams) seed = derive_stream_seed(seed, 0, StreamRole::environment);
  stepper_ = std::make_unique<Stepper>(problem_, streams, "the caller",
                                       [](std::int64_t, std::int64_t) { return std::string(); });
  is_seeded_ = true;
  for (std::int64_t i = 0; i < std::ssize(seeds); ++i) {
    instances_[i] = {.lane = i};
    instance_index_[i] = i;
  }
}

void GymAdapter::require_seeded() const {
  if (!is_seeded()) throw InputError("the environment must be reset first");
}

void GymAdapter::reset(std::span<const bool> mask) {
  require_seeded();
  if (!mask.empty() && mask.size() != instances_.size())
    throw InputError(
        std::format("reset_mask has {} items, not {}", mask.size(), instances_.size()));
  reset_lanes_.clear();
  for (std::size_t i = 0; i < instances_.size(); ++i) {
    instances_[i].stepped = false;
    instances_[i].substitute = -1;
    if (mask.empty() || mask[i]) reset_lanes_.push_back(instances_[i].lane);
  }
  reset_pending_lanes();
}

void GymAdapter::start_from(std::int64_t state) {
  require_seeded();
  const Environment& environment = *problem_.environment;
  if (!environment.start || !environment.has_model())
    throw InputError(environment.name() + " cannot start from a given state");
  Instance& first = instances_[0];
  const SharedModel model = environment.get_model(stepper_->runs(), first.lane);
  const std::int64_t state_index = state < 0 ? -1 : model->find(state);
  if (state_index < 0 || model->terminal(state_index))
    throw InputError(
        std::format("{} cannot start from the state {}, which is terminal or not in its model",
                    environment.name(), state));
  call_stepper([&](Stepper& stepper) { stepper.start_from(first.lane, state); });
  begin_episode(first);
}

void GymAdapter::reset_pending_lanes() {
  if (reset_lanes_.empty()) return;
  call_stepper([&](Stepper& stepper) { stepper.reset(reset_lanes_); });
  for (const std::int64_t lane : reset_lanes_) begin_episode(instances_[instance_index_[lane]]);
}

void GymAdapter::begin_episode(Instance& instance) {
  const bool terminated = has(stepper_->batch.status[instance.lane], RLHOST_TERMINATED);
  instance = {.lane = instance.lane,
              .phase = terminated ? Phase::terminal_at_reset : Phase::active};
}

void GymAdapter::require_steppable(std::size_t value_count, std::size_t values_per_instance) const {
  require_seeded();
  if (const std::size_t expected = values_per_instance * instances_.size(); value_count != expected)
    throw InputError(std::format("expected {} numbers as actions, not {}", expected, value_count));
  if (!options_.autoreset && std::ranges::contains(instances_, Phase::ended, &Instance::phase))
    throw InputError("the episode has ended, so the environment must be reset");
}

/// The substitute depends only on the state, so an illegal action is an alias of a legal one and
/// the optimal values are unchanged.
std::int64_t GymAdapter::resolve_action(const Instance& instance, std::int64_t action) const {
  const Spaces& spaces = problem_.spaces();
  const int count = spaces.actions();
  if (action < 0 || action >= count)
    throw InputError(std::format("the action {} is outside 0 to {}", action, count - 1));
  const Legal legal = stepper_->batch.get_legal_actions(instance.lane);
  const auto requested = static_cast<int>(action);
  if (legal(requested)) return action;
  if (options_.reject_illegal) {
    std::string message =
        std::format("the action {} ('{}') is illegal", action, spaces.action_name(action));
    if (const std::int64_t* states = stepper_->batch.state)
      message += std::format(" in the state '{}'", spaces.state_name(states[instance.lane]));
    throw InputError(message);
  }
  for (int distance = 1; distance < count; ++distance) {
    if (requested >= distance && legal(requested - distance)) return requested - distance;
    if (requested + distance < count && legal(requested + distance)) return requested + distance;
  }
  throw std::runtime_error(problem_.environment->name() + " has no legal action in this state");
}

void GymAdapter::step(std::span<const std::int64_t> actions) {
  require_steppable(actions.size(), 1);
  const Spaces& spaces = problem_.spaces();
  const std::uint64_t always_legal = spaces.masked() ? 0 : spaces.actions();
  for (std::size_t i = 0; i < instances_.size(); ++i) {
    Instance& instance = instances_[i];
    std::int64_t action = actions[i];
    if (static_cast<std::uint64_t>(action) >= always_legal && instance.phase == Phase::active)
      action = resolve_action(instance, action);
    stepper_->batch.action[instance.lane] = action;
    instance.substitute = action == actions[i] ? -1 : static_cast<std::int32_t>(action);
  }
  advance();
}

void GymAdapter::step(std::span<const double> actions) {
  const std::span<const rlhost_interval> bounds = problem_.spaces().real_action();
  require_steppable(actions.size(), bounds.size());
  for (std::size_t i = 0; i < instances_.size(); ++i) {
    if (instances_[i].phase != Phase::active) continue;
    for (std::size_t k = 0; k < bounds.size(); ++k) {
      const auto& [name, low, high] = bounds[k];
      const double value = std::clamp(actions[i * bounds.size() + k], low, high);
      if (!std::isfinite(value)) throw InputError(std::format("the {} is {}", name, value));
      stepper_->batch.real_action[instances_[i].lane * bounds.size() + k] = value;
    }
  }
  advance();
}

/// Moves the active lanes to the front, because a plugin steps a prefix. Returns their count.
std::int64_t GymAdapter::compact_active_lanes() {
  const auto is_active = [&](std::int64_t lane) {
    return instances_[instance_index_[lane]].phase == Phase::active;
  };
  std::int64_t front = 0;
  for (std::int64_t back = std::ssize(instances_);;) {
    while (front < back && is_active(front)) ++front;
    while (front < back && !is_active(back - 1)) --back;
    if (front == back) return front;
    stepper_->swap_lanes(front, back - 1);
    std::swap(instances_[instance_index_[front]].lane, instances_[instance_index_[back - 1]].lane);
    std::swap(instance_index_[front], instance_index_[back - 1]);
  }
}

void GymAdapter::advance() {
  const std::int64_t count = std::ssize(instances_);
  const std::int64_t active_count = compact_active_lanes();
  stepper_->batch.lanes = active_count;
  if (active_count > 0) call_stepper([](Stepper& stepper) { stepper.step(); });
  stepper_->batch.lanes = count;

  reset_lanes_.clear();
  for (std::int64_t lane = 0; lane < count; ++lane) {
    Instance& instance = instances_[instance_index_[lane]];
    if (instance.phase == Phase::ended) {
      reset_lanes_.push_back(lane);
      continue;
    }
    instance.stepped = true;
    instance.reward = stepper_->batch.reward[lane];
    instance.terminated = has(stepper_->batch.status[lane], RLHOST_TERMINATED);
    instance.truncated = has(stepper_->batch.status[lane], RLHOST_TRUNCATED);
    instance.phase = instance.terminated || instance.truncated ? Phase::ended : Phase::active;
  }
  reset_pending_lanes();
}

std::unique_ptr<GymAdapter> GymAdapter::copy(std::span<const std::uint64_t> seeds) const {
  auto clone = std::make_unique<GymAdapter>(problem_, std::ssize(instances_), options_);
  if (!is_seeded()) return clone;
  const Environment& environment = *problem_.environment;
  if (!environment.copy) throw InputError(environment.name() + " cannot be saved and restored");
  clone->seed(seeds);
  for (std::int64_t i = 0; i < std::ssize(instances_); ++i) {
    clone->stepper_->copy_lane(i, stepper_->get_lane(instances_[i].lane));
    clone->stepper_->batch.copy(i, stepper_->batch, instances_[i].lane);
    clone->instances_[i] = instances_[i];
    clone->instances_[i].lane = i;
  }
  return clone;
}

std::string GymAdapter::render(std::int64_t instance) const {
  require_seeded();
  return stepper_->render(instances_.at(instance).lane);
}

void GymAdapter::write_action_masks(std::span<std::int8_t> masks) const {
  const bool is_masked = problem_.spaces().masked();
  std::ranges::fill(masks, is_masked && stepper_ == nullptr ? 0 : 1);
  if (!is_masked || stepper_ == nullptr) return;
  const int action_count = problem_.spaces().actions();
  for (const auto [index, instance] : std::views::enumerate(instances_)) {
    // The next step of such an instance ignores its action, so every action is legal.
    if (instance.phase == Phase::terminal_at_reset || instance.terminated) continue;
    const Legal legal = stepper_->batch.get_legal_actions(instance.lane);
    std::int8_t* const row = masks.data() + index * action_count;
    for (int action = 0; action < action_count; ++action) row[action] = legal(action) ? 1 : 0;
  }
}

}  // namespace rlhost::python
