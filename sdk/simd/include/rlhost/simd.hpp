// Agents and environments written across lanes: one source that runs on a vector of runs at a time.
// Link rlhost::simd, and include this header: it includes agent.hpp, but not environment.hpp.
//
// The prepared object is copied once for a whole batch, and then given its memory by
//   void allocate(simd::Storage&);
// State that changes during a run must be in that memory, and not in the object's own members. L is
// a simd::Lanes, whose Real, Index and Mask are numbers or vectors of them.
//
// An agent has `prepare` as in learner.hpp, and
//   template <class L> L::Index act(const L&);
//   template <class L> void learn(const L&);
//   template <class L> void begin_episode(const L&);   optional; before `act`, on one lane
// Its table members and `gauges` take the lane as a first argument.
//
// An environment has `describe`, and
//   template <class L> void begin_run(const L&);   draws from L, but reads nothing of the batch
//   template <class L> void reset(const L&);       calls set_state
//   template <class L> void step(const L&);        calls set_reward, and the other setters it needs
//   void gauges(std::int64_t lane, std::span<double>) const;   optional
#pragma once

#include <rlhost/agent.hpp>
#include <rlhost/detail/environment.hpp>
#include <rlhost/simd/contract.hpp>
#include <rlhost/simd/dispatch.hpp>
#include <rlhost/simd/lanes.hpp>
#include <rlhost/simd/storage.hpp>

namespace rlhost {
namespace detail {

/// The runs of an agent or an environment: one object and the memory of its lanes.
template <class T, class Base>
class LaneRuns : public Base {
 public:
  LaneRuns(const T& prototype, std::span<const std::uint64_t> seeds, int legal_words,
           std::size_t gauge_count)
      : object_(prototype),
        storage_(std::ssize(seeds)),
        streams_(storage_, seeds),
        legal_words_(legal_words),
        gauge_count_(gauge_count) {
    object_.allocate(storage_);
  }

  void swap(std::int64_t a, std::int64_t b) noexcept override { storage_.swap(a, b); }
  void read_gauges(std::int64_t lane, double* values) const override {
    if constexpr (RLHOST_HAS(T, gauges)) object_.gauges(lane, {values, gauge_count_});
  }

 protected:
  /// The ABI function that calls Call::apply(object, lanes) on each group of lanes.
  template <class Call, simd::Actions Kind>
  struct Kernel {
    using Signature = rlhost_status(void*, const rlhost_batch*, rlhost_error*);

    template <class Group>
    RLHOST_INLINE static rlhost_status run(void* self, const rlhost_batch* batch,
                                           rlhost_error* error) {
      auto& runs = static_cast<LaneRuns&>(Runs::from_self(self));
      return translate_exceptions(error, [&]() RLHOST_LAMBDA {
        if constexpr (Call::is_act) begin_episodes<Group>(runs, *batch);
        if constexpr (Group::lone) {
          Call::apply(runs.object_,
                      simd::Lanes<Group, Kind>{{{0}}, *batch, runs.streams_, runs.legal_words_});
        } else {
          // No store can alias these local copies, so the loop loads their members only once.
          std::conditional_t<std::is_trivially_copyable_v<T>, T, T&> object = runs.object_;
          const rlhost_batch arrays = *batch;
          const simd::Streams streams = runs.streams_;
          const std::int64_t vector_lane_count =
              Group::width == 1 ? 0 : arrays.lanes / Group::width * Group::width;
          for (std::int64_t first = 0; first < vector_lane_count; first += Group::width) {
            Call::apply(object,
                        simd::Lanes<Group, Kind>{{first}, arrays, streams, runs.legal_words_});
          }
          if (vector_lane_count < batch->lanes)
            run_remaining_lanes(runs, *batch, vector_lane_count);
        }
      });
    }

    [[gnu::noinline, gnu::flatten]] static void run_remaining_lanes(LaneRuns& runs,
                                                                    const rlhost_batch& batch,
                                                                    std::int64_t first) {
      for (; first < batch.lanes; ++first)
        Call::apply(runs.object_, runs.template get_single_lane<Kind>(batch, first));
    }

    /// Collects the lanes first, since a branch for each group would often be mispredicted.
    template <class Group>
    RLHOST_INLINE static void begin_episodes(LaneRuns& runs, const rlhost_batch& batch) {
      if constexpr (requires {
                      runs.object_.begin_episode(runs.template get_single_lane<Kind>(batch, 0));
                    }) {
        for (std::int64_t base = 0; base < batch.lanes; base += 64) {
          std::uint64_t starting_lanes = 0;
          simd::for_each_group<Group>(
              std::min<std::int64_t>(batch.lanes - base, 64), [&]<class G>(G group) RLHOST_LAMBDA {
                starting_lanes |= G::bits(has(group.load(batch.status + base), RLHOST_FIRST))
                                  << group.first;
              });
          for (; starting_lanes != 0; starting_lanes &= starting_lanes - 1) {
            runs.object_.begin_episode(runs.template get_single_lane<Kind>(
                batch, base + std::countr_zero(starting_lanes)));
          }
        }
      }
    }
  };

  template <simd::Actions Kind = simd::Actions::any>
  [[nodiscard]] simd::Lanes<simd::ScalarGroup, Kind> get_single_lane(const rlhost_batch& batch,
                                                                     std::int64_t lane) const {
    return {{lane}, batch, streams_, legal_words_};
  }

  T object_;
  simd::Storage storage_;
  simd::Streams streams_;
  int legal_words_;
  std::size_t gauge_count_;
};

template <class T>
class LaneAgentRuns final : public LaneRuns<T, AgentRuns> {
 public:
  LaneAgentRuns(const T& prototype, const Task& task, std::span<const std::uint64_t> seeds)
      : Base(prototype, seeds, task.legal_words(), task.gauges.size()), task_(task) {
    // The four-action specialisation does not speed up a bandit, so it is not compiled for one.
    constexpr bool has_states = (AgentAdapter<T>::get_needs() & RLHOST_NEEDS_ONE_STATE) == 0;
    if (task.masked()) {
      select_kernels<simd::Actions::masked>(std::ssize(seeds));
      return;
    }
    select_kernels<simd::Actions::any>(std::ssize(seeds));
    if constexpr (has_states) {
      if (task.actions() == 4) select_kernels<simd::Actions::four>(std::ssize(seeds));
    }
  }

  void read(std::int64_t lane, std::uint64_t kind, const rlhost_batch& observations,
            double* values) const override {
    read_table(this->object_, task_, kind, observations, values, lane);
  }
  void write(std::int64_t lane, std::uint64_t kind, const rlhost_batch& observations,
             const double* values) override {
    write_table(this->object_, task_, kind, observations, values, lane);
  }

 private:
  using Base = LaneRuns<T, AgentRuns>;
  struct ActCall {
    static constexpr bool is_act = true;
    template <class L>
    RLHOST_INLINE static void apply(T& agent, const L& lanes) {
      lanes.store(lanes.batch.action, agent.act(lanes));
    }
  };
  struct LearnCall {
    static constexpr bool is_act = false;
    template <class L>
    RLHOST_INLINE static void apply(T& agent, const L& lanes) {
      agent.learn(lanes);
    }
  };

  template <simd::Actions Kind>
  void select_kernels(std::int64_t lanes) {
    this->table.act = simd::dispatch<typename Base::template Kernel<ActCall, Kind>>(lanes);
    this->table.learn = simd::dispatch<typename Base::template Kernel<LearnCall, Kind>>(lanes);
  }

  const Task& task_;
};

template <class T>
class LaneEnvironmentRuns final : public LaneRuns<T, EnvironmentRuns> {
 public:
  LaneEnvironmentRuns(const T& prototype, std::size_t gauge_count,
                      std::span<const std::uint64_t> seeds)
      : Base(prototype, seeds, 0, gauge_count) {
    this->table.step = simd::dispatch<typename Base::template Kernel<StepCall, simd::Actions::any>>(
        std::ssize(seeds));
    const rlhost_batch empty_batch{};
    for (std::int64_t lane = 0; lane < std::ssize(seeds); ++lane)
      this->object_.begin_run(this->get_single_lane(empty_batch, lane));
  }

  void reset(const rlhost_batch& batch, std::span<const std::int64_t> lanes) override {
    for (const std::int64_t lane : lanes) {
      batch.status[lane] = RLHOST_FIRST;
      this->object_.reset(this->get_single_lane(batch, lane));
    }
  }

  void copy(std::int64_t to, const EnvironmentRuns& source, std::int64_t from) override {
    const Random saved_stream = this->streams_.get(to);
    this->storage_.copy(to, static_cast<const LaneEnvironmentRuns&>(source).storage_, from);
    this->streams_.set(to, saved_stream);
  }

 private:
  using Base = LaneRuns<T, EnvironmentRuns>;
  struct StepCall {
    static constexpr bool is_act = false;
    template <class L>
    RLHOST_INLINE static void apply(T& environment, const L& lanes) {
      lanes.store(lanes.batch.status, 0);
      environment.step(lanes);
    }
  };
};

template <class T>
class LaneEnvironment final : public Environment {
 public:
  LaneEnvironment(T prototype, const Description& description)
      : Environment(description, false),
        prototype_(std::move(prototype)),
        gauge_count_(description.gauges.size()) {
    add_copy_extension();
  }

  std::unique_ptr<EnvironmentRuns> create(std::span<const std::uint64_t> seeds) override {
    return std::make_unique<LaneEnvironmentRuns<T>>(prototype_, gauge_count_, seeds);
  }

 private:
  T prototype_;
  std::size_t gauge_count_;
};

template <class T>
struct LaneAdapter {
  static constexpr bool recognised = requires { &T::allocate; } || requires(T& t) {
    t.learn(contract::lanes);
  } || requires(T& t) { t.step(contract::lanes); };

  static constexpr bool is_well_formed_environment() {
    return contract::check_lane_class<T>() && contract::check_lane_environment<T>();
  }
  static constexpr bool is_well_formed_agent() {
    return contract::check_lane_class<T>() && contract::check_learner<T, std::int64_t>() &&
           contract::check_lane_learner<T>();
  }

  static std::unique_ptr<Environment> make_environment(T object, const Description& description) {
    return std::make_unique<LaneEnvironment<T>>(std::move(object), description);
  }
  static AgentHandle make_agent(T object, const Task& task) {
    return std::make_unique<Learner<T, LaneAgentRuns<T>>>(std::move(object), task);
  }
};

}  // namespace detail

/// Adapts a class that is written across lanes, as plain_learner does for a plain class.
template <class T>
[[gnu::cold]] AgentHandle lane_learner(T agent, const Task& task) {
  using Adapter = detail::LaneAdapter<T>;
  if constexpr (Adapter::is_well_formed_agent()) return Adapter::make_agent(std::move(agent), task);
  return nullptr;
}

}  // namespace rlhost
