// The header to include in a library of finite problems (outcomes.hpp) and simulators
// (simulator.hpp).
#pragma once

#include <memory>

#include <rlhost/count.hpp>
#include <rlhost/detail/contract/environments.hpp>
#include <rlhost/detail/finite_environment.hpp>
#include <rlhost/detail/library.hpp>
#include <rlhost/outcomes.hpp>
#include <rlhost/parameters.hpp>
#include <rlhost/simulator.hpp>

namespace rlhost::detail {

template <class T>
struct EnvironmentAdapter {
  /// A class with none of `outcomes`, `step` and `reset` counts as finite, so that the error names
  /// `outcomes`.
  static constexpr bool is_finite =
      RLHOST_HAS(T, outcomes) || !(RLHOST_HAS(T, step) || RLHOST_HAS(T, reset));

  static constexpr bool is_well_formed() {
    // NOLINTNEXTLINE(bugprone-branch-clone): the first failed check suppresses the later ones.
    if constexpr (!contract::check_class<T>()) {
      return false;
    } else if constexpr (!contract::check_environment<T>()) {
      return false;
    } else if constexpr (WrittenAcrossLanes<T>) {
      return LaneAdapter<T>::is_well_formed_environment();
    } else if constexpr (!is_finite) {
      return contract::check_simulator<T>() && contract::check_copyable<T>();
    } else if constexpr (contract::check_state_type<T>()) {
      return contract::check_finite_problem<T>();
    }
    return false;
  }

  static std::unique_ptr<Environment> make(T object, const Host& host) {
    Description description;
    if constexpr (requires { object.describe(host); }) {
      description = object.describe(host);
    } else {
      description = object.describe();
    }
    if constexpr (WrittenAcrossLanes<T>) {
      return LaneAdapter<T>::make_environment(std::move(object), description);
    } else if constexpr (is_finite) {
      return std::make_unique<FiniteEnvironment>(std::move(object), description, host);
    } else {
      return std::make_unique<SimulatorEnvironment<T>>(std::move(object), description);
    }
  }
};

}  // namespace rlhost::detail
