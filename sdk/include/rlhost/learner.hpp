// A learner written as a plain class for one run. The prepared object is copied for each run.
//
// Required members:
//   void prepare(Task&);                       sizes its tables; throws Invalid to reject the task
//   int act(const Observation&, Random&);      or void act(observation, random, std::span<double>)
//   void learn(const Transition&, Random&);    may throw Diverged
// Optional members:
//   static constexpr std::uint64_t needs;      RLHOST_NEEDS_*; by default states, discrete actions
//   void begin_run(Random&);
//   void action_values(const Observation&, std::span<double>) const;
//   double state_value(const Observation&) const;
//   void policy(const Observation&, std::span<double>) const;   if not greedy on action_values
//   void final_action(const Observation&, std::span<double>) const;   real, when not exploring
//   void visits(const Observation&, std::span<double>) const;
//   void set_action_values(const Observation&, std::span<const double>);   to start from saved ones
//   void set_state_value(const Observation&, double);
//   void gauges(std::span<double>) const;      those named in Task::gauges
// A real action must lie within Task::real_action(). To search ahead, see simulation.hpp.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include <rlhost/abi.h>
#include <rlhost/detail/agent.hpp>
#include <rlhost/detail/contract/agents.hpp>
#include <rlhost/random.hpp>
#include <rlhost/task.hpp>

namespace rlhost {
namespace detail {

template <class T>
class PlainRuns final : public AgentRuns {
 public:
  PlainRuns(const T& prototype, const Task& task, std::span<const std::uint64_t> seeds)
      : task_(task), read_observation_(task) {
    lanes_.reserve(seeds.size());
    for (const std::uint64_t seed : seeds) {
      Lane& lane = lanes_.emplace_back(Lane{prototype, Random::seeded(seed)});
      if constexpr (RLHOST_HAS(T, begin_run)) lane.agent.begin_run(lane.random);
    }
    table.act = [](void* self, const rlhost_batch* batch, rlhost_error* error) {
      return translate_exceptions(error,
                                  [&] { static_cast<PlainRuns&>(from_self(self)).act(*batch); });
    };
    table.learn = [](void* self, const rlhost_batch* batch, rlhost_error* error) {
      return translate_exceptions(
          error, [&] { return static_cast<PlainRuns&>(from_self(self)).learn(*batch); });
    };
  }

  /// Called about once per run. Unlike std::swap, this does not compile T's move assignment twice.
  [[gnu::cold]] void swap(std::int64_t a, std::int64_t b) noexcept override {
    if (a == b) return;
    Lane saved = std::move(lanes_[a]);
    std::destroy_at(&lanes_[a]);
    ::new (&lanes_[a]) Lane(std::move(lanes_[b]));
    std::destroy_at(&lanes_[b]);
    ::new (&lanes_[b]) Lane(std::move(saved));
  }

  void read_gauges(std::int64_t lane, double* values) const override {
    if constexpr (RLHOST_HAS(T, gauges)) lanes_[lane].agent.gauges({values, task_.gauges.size()});
  }
  void read(std::int64_t lane, std::uint64_t kind, const rlhost_batch& observations,
            double* values) const override {
    read_table(lanes_[lane].agent, task_, kind, observations, values);
  }
  void write(std::int64_t lane, std::uint64_t kind, const rlhost_batch& observations,
             const double* values) override {
    write_table(lanes_[lane].agent, task_, kind, observations, values);
  }

 private:
  struct Lane {
    T agent;
    Random random;
    std::int64_t state = 0;
    int action = 0;
  };

  void act(const rlhost_batch& batch) {
    const rlhost_batch b = batch;  // The stores below cannot alias a local copy.
    for (std::int64_t i = 0; i < b.lanes; ++i) {
      Lane& lane = lanes_[i];
      const Observation observation = read_observation_(b, i);
      lane.state = observation.state;
      if constexpr (requires { lane.agent.act(observation, lane.random, std::span<double>()); }) {
        const std::size_t size = task_.real_action().size();
        lane.agent.act(observation, lane.random, {b.real_action + i * size, size});
      } else {
        b.action[i] = lane.action = static_cast<int>(lane.agent.act(observation, lane.random));
      }
    }
  }

  rlhost_status learn(const rlhost_batch& batch) {
    const rlhost_batch b = batch;
    rlhost_status result = RLHOST_OK;
    for (std::int64_t i = 0; i < b.lanes; ++i) {
      Lane& lane = lanes_[i];
      const bool terminated = has(b.status[i], RLHOST_TERMINATED);
      try {
        lane.agent.learn(Transition{lane.state, lane.action, b.reward[i], read_observation_(b, i),
                                    terminated, !terminated && has(b.status[i], RLHOST_TRUNCATED)},
                         lane.random);
      } catch (const Diverged&) {
        b.status[i] |= RLHOST_DIVERGED;
        result = RLHOST_SOME_DIVERGED;
      }
    }
    return result;
  }

  const Task& task_;
  ObservationReader read_observation_;
  std::vector<Lane> lanes_;
};

template <class T>
constexpr bool is_plain_learner =
    contract::check_learner<T>() && contract::check_plain_learner<T>() &&
    contract::check_copyable<T>();

}  // namespace detail

/// An owning handle to a configured agent.
using AgentHandle = std::unique_ptr<detail::Agent>;

/// Adapts a plain class. A type whose parameters select the implementing class has the member
/// `AgentHandle configure(const Task&) const`, which calls this or `lane_learner`.
template <class T>
[[gnu::cold]] AgentHandle plain_learner(T agent, const Task& task) {
  if constexpr (detail::is_plain_learner<T>) {
    return std::make_unique<detail::Learner<T, detail::PlainRuns<T>>>(std::move(agent), task);
  }
  return nullptr;
}

}  // namespace rlhost
