#include "framework/rollout/simulator.hpp"

#include <algorithm>
#include <memory>

#include <rlhost/random.hpp>

namespace rlhost::framework {

/// Implements rlhost_simulation.
class Simulator::Simulation {
 public:
  Simulation(const Simulator& owner, std::span<const std::uint64_t> seeds)
      : copy_count(std::ssize(seeds)),
        owner_(owner),
        stepper_(owner.problem_, seeds, "the agent",
                 [](std::int64_t, std::int64_t) { return std::string("in a simulation, "); }) {}

  const rlhost_simulation* open(std::int64_t source_lane, std::uint64_t seed) {
    is_open = true;
    source_ = owner_.get_lane_ ? owner_.get_lane_(source_lane)
                               : LaneRef{nullptr, &owner_.batch_, source_lane, 0};
    tag_ = &get_thread_call_tag();
    table_.seed = seed;
    stepper_.batch.lanes = copy_count;
    for (std::int64_t lane = 0; lane < copy_count; ++lane) restore(lane, RLHOST_REAL_RUN);
    return &table_;
  }

  const std::int64_t copy_count;
  bool is_open = false;

 private:
  void restore(std::int64_t lane, std::int64_t from) {
    if (lane < 0 || from < RLHOST_REAL_RUN || std::max(lane, from) >= copy_count)
      throw std::out_of_range(text("cannot restore lane ", lane, " from lane ", from,
                                   " in a simulation of ", copy_count, " lanes"));
    if (lane == from) return;
    if (from != RLHOST_REAL_RUN)
      return stepper_.copy_lane(lane, stepper_.get_lane(from), unwatched_tag_);
    if (!owner_.get_lane_)
      return stepper_.start_from(lane, source_.batch->state[source_.lane], unwatched_tag_);
    stepper_.copy_lane(lane, source_, unwatched_tag_);
    if (const auto redraw_hidden =
            require_extension(owner_.problem_.environment->copy).redraw_hidden)
      call_plugin(redraw_hidden, stepper_.runs().self, lane);
  }

  RLHOST_INLINE void step(const std::int64_t lane_count) {
    if (lane_count < 0 || lane_count > copy_count)
      throw std::out_of_range(
          text("cannot step ", lane_count, " lanes in a simulation of ", copy_count, " lanes"));
    for (std::int64_t lane = 0; lane < lane_count; ++lane) {
      if (stepper_.has_ended(lane)) [[unlikely]]
        throw StepError("in a simulation, the agent stepped an episode that had ended");
    }
    stepper_.validate_actions(lane_count);
    // The tag attributes a crash to the environment, and keeps a long search from timing out.
    const PluginCallScope scope(stepper_.runs().plugin_id, CallKind::step, *tag_);
    try {
      stepper_.advance(lane_count);
    } catch (const PluginError& error) {
      if (error.is_input_error) throw Invalid(error.parameter, error.what());
      throw;
    }
  }

  const Simulator& owner_;
  Stepper stepper_;
  LaneRef source_{};
  CallTagSlot* tag_ = nullptr;
  CallTagSlot unwatched_tag_;  // An endless loop of restores must not restart the agent's timeout.
  rlhost_simulation table_{
      sizeof(rlhost_simulation),
      this,
      [](void* self) { static_cast<Simulation*>(self)->is_open = false; },
      &stepper_.batch,
      0,
      [](void* self, std::int64_t lane, std::int64_t from, rlhost_error* error) {
        return detail::translate_exceptions(
            error, [&] { static_cast<Simulation*>(self)->restore(lane, from); });
      },
      [](void* self, rlhost_error* error) {
        Simulation& simulation = *static_cast<Simulation*>(self);
        const std::int64_t count = simulation.stepper_.batch.lanes;
        // Tree search steps one lane, for which the constant removes the loops.
        return detail::translate_exceptions(
            error, [&] { count == 1 ? simulation.step(1) : simulation.step(count); });
      }};
};

/// A run reuses its released simulations, so that a search allocates nothing after the first.
struct Simulator::Lane {
  Random stream;
  std::vector<std::unique_ptr<Simulation>> pool{};
};

Simulator::Simulator(const Problem& problem, std::span<const std::uint64_t> seeds,
                     rlhost_batch& batch, std::function<LaneRef(std::int64_t)> get_lane)
    : problem_(problem),
      batch_(batch),
      get_lane_(std::move(get_lane)),
      table_{sizeof(rlhost_simulator), this,
             [](void* self, std::int64_t lane, std::int64_t count,
                const rlhost_simulation** simulation, rlhost_error* error) {
               return detail::translate_exceptions(error, [&] {
                 *simulation = static_cast<Simulator*>(self)->open_simulation(lane, count);
               });
             }} {
  for (const std::uint64_t seed : seeds) lanes_.push_back({Random::seeded(~seed)});
  if (problem.environment->copy) batch.simulator = &table_;
}

Simulator::~Simulator() { batch_.simulator = nullptr; }

void Simulator::swap_lanes(std::int64_t a, std::int64_t b) { std::swap(lanes_[a], lanes_[b]); }

const rlhost_simulation* Simulator::open_simulation(std::int64_t lane, std::int64_t copy_count) {
  if (lane < 0 || lane >= batch_.lanes || copy_count < 1)
    throw std::out_of_range(text("cannot make ", copy_count, " copies of lane ", lane,
                                 " in a batch of ", batch_.lanes, " lanes"));
  auto& [stream, pool] = lanes_[lane];
  auto idle = std::ranges::find(pool, false, &Simulation::is_open);
  if (idle == pool.end() || (*idle)->copy_count != copy_count) {
    std::vector<std::uint64_t> seeds(copy_count);
    for (std::uint64_t& seed : seeds) seed = stream.bits();
    auto simulation = std::make_unique<Simulation>(*this, seeds);
    if (idle == pool.end()) idle = pool.emplace(idle);
    *idle = std::move(simulation);
  }
  return (*idle)->open(lane, stream.bits());
}

}  // namespace rlhost::framework
