// The header to include in a library of learners (learner.hpp) and planners (planner.hpp).
#pragma once

#include <cstdint>
#include <memory>

#include <rlhost/detail/contract/agents.hpp>
#include <rlhost/detail/library.hpp>
#include <rlhost/greedy.hpp>
#include <rlhost/learner.hpp>
#include <rlhost/parameters.hpp>
#include <rlhost/planner.hpp>
#include <rlhost/q_table.hpp>
#include <rlhost/schedule.hpp>
#include <rlhost/simulation.hpp>

namespace rlhost::detail {

template <class T>
struct AgentAdapter {
  static constexpr bool is_factory = requires { &T::configure; };
  /// A class that also has `act` is a learner with a `plan` helper, as Dyna is.
  static constexpr bool is_planner = RLHOST_HAS(T, plan) && !RLHOST_HAS(T, act);

  static constexpr std::uint64_t get_needs() {
    if constexpr (requires { T::needs; }) return T::needs;
    return RLHOST_NEEDS_STATES | RLHOST_NEEDS_DISCRETE_ACTIONS |
           (is_planner ? RLHOST_NEEDS_MODEL : 0);
  }

  static constexpr bool is_well_formed() {
    // NOLINTNEXTLINE(bugprone-branch-clone): the first failed check suppresses the later ones.
    if constexpr (!contract::check_class<T>()) {
      return false;
    } else if constexpr (!contract::check_agent<T>()) {
      return false;
    } else if constexpr (is_factory) {
      return contract::check_factory<T>();
    } else if constexpr (is_planner) {
      return contract::check_planner<T>();
    } else if constexpr (WrittenAcrossLanes<T>) {
      return LaneAdapter<T>::is_well_formed_agent();
    } else {
      return is_plain_learner<T>;
    }
  }

  [[gnu::cold]] static AgentHandle make(T&& object, const Task& task) {
    if constexpr (is_factory) {
      return object.configure(task);
    } else if constexpr (is_planner) {
      return std::make_unique<Planner<T>>(std::move(object), task);
    } else if constexpr (WrittenAcrossLanes<T>) {
      return LaneAdapter<T>::make_agent(std::move(object), task);
    } else {
      return plain_learner(std::move(object), task);
    }
  }
};

}  // namespace rlhost::detail
