// Compile-time checks of the members of a finite problem (outcomes.hpp) and of a simulator
// (simulator.hpp).
#pragma once

#include <cstdint>
#include <string>
#include <type_traits>

#include <rlhost/detail/contract/members.hpp>
#include <rlhost/host.hpp>
#include <rlhost/outcomes.hpp>
#include <rlhost/simulator.hpp>

namespace rlhost::detail::contract {

extern const Host host;

template <class T>
constexpr bool check_environment() {
  bool satisfied = true;
  RLHOST_CHECK_MEMBER(
      Presence::required, T, describe, "Description describe()",
      requires requires { require_result<Description>(t.describe()); } ||
          requires { require_result<Description>(t.describe(host)); })
  return satisfied;
}

template <class T>
constexpr bool check_state_type() {
  if constexpr (requires { typename T::State; }) {
    using State = T::State;
    constexpr bool valid =
        std::is_integral_v<State> ||
        (std::has_unique_object_representations_v<State> && alignof(State) == alignof(int));
    static_assert(valid,
                  "rlhost: `State` must be an integer, or a struct of an int for each factor");
    return valid;
  } else {
    static_assert(sizeof(T) == 0, "rlhost: the class lacks a public type `State`");
    return false;
  }
}

template <class T, class State = T::State>
constexpr bool check_finite_problem([[maybe_unused]] const State state = {},
                                    [[maybe_unused]] Outcomes<State>* const out = nullptr) {
  constexpr bool copyable = std::is_copy_constructible_v<T>;
  static_assert(copyable, "rlhost: the class must be copyable, so it can hold no unique_ptr");
  bool satisfied = copyable;
  RLHOST_CHECK_MEMBER(Presence::required, const T, outcomes,
                      "void outcomes(State, int action, Outcomes<State>&) const",
                      t.outcomes(state, 0, *out))
  RLHOST_CHECK_MEMBER(Presence::optional, const T, start, "void start(Outcomes<State>&) const",
                      t.start(*out))
  RLHOST_CHECK_MEMBER(Presence::optional, const T, terminal, "bool terminal(State) const",
                      require_result<bool>(t.terminal(state)))
  RLHOST_CHECK_MEMBER(Presence::optional, const T, legal, "bool legal(State, int action) const",
                      require_result<bool>(t.legal(state, 0)))
  RLHOST_CHECK_MEMBER(Presence::optional, const T, legal_actions,
                      "std::vector<int> legal_actions(State) const",
                      require_integer(*t.legal_actions(state).begin()))
  RLHOST_CHECK_MEMBER(Presence::optional, const T, sample,
                      "void sample(State, int action, Random&, Outcomes<State>&) const",
                      t.sample(state, 0, random, *out))
  RLHOST_CHECK_MEMBER(
      Presence::optional, const T, measure,
      "void measure(State, int action, double reward, bool terminated, std::span<double>) const",
      t.measure(state, 0, 0.0, false, output_span))
  RLHOST_CHECK_MEMBER(Presence::optional, const T, player, "int player(State) const",
                      require_result<int>(t.player(state)))
  RLHOST_CHECK_MEMBER(
      Presence::optional, const T, draw, "std::string draw(State) const",
      requires requires { require_result<std::string>(t.draw(state)); } ||
          requires { require_result<std::string>(t.draw(state, false)); })
  RLHOST_CHECK_MEMBER(Presence::optional, T, policies,
                      "std::vector<NamedPolicy<State>> policies() const",
                      require_result<NamedPolicy<State>>(*t.policies().begin()))
  RLHOST_CHECK_MEMBER(Presence::optional, T, begin_run, "void begin_run(Random&)",
                      t.begin_run(random))
  RLHOST_CHECK_MEMBER(Presence::optional, T, begin_episode,
                      "void begin_episode(std::int64_t episode)", t.begin_episode(std::int64_t{}))
  RLHOST_REJECT_MISNAMED(start, (*out), starts, initial, initial_state, reset)
  RLHOST_REJECT_MISNAMED(terminal, (state), is_terminal, isTerminal, terminated, done)
  RLHOST_REJECT_MISNAMED(draw, (state), render, show, print, to_string)
  RLHOST_REJECT_MISNAMED(begin_run, (random), beginRun, start_run, begin_runs, new_run)
  RLHOST_REJECT_MISNAMED(begin_episode, (std::int64_t{}), beginEpisode, start_episode,
                         begin_episodes, new_episode)
  if constexpr (!RLHOST_HAS(T, legal) && !RLHOST_HAS(T, legal_actions)) {
    RLHOST_REJECT_MISNAMED(legal, (state, 0), is_legal, isLegal, valid, allowed)
    RLHOST_REJECT_MISNAMED(legal_actions, (state), legalActions, legal_action, valid_actions,
                           actions)
  }
  return satisfied;
}

template <class T>
constexpr bool check_simulator() {
  constexpr bool has_observation = RLHOST_HAS(T, state) || RLHOST_HAS(T, observe);
  static_assert(has_observation,
                "rlhost: the class lacks `std::int64_t state() const` or "
                "`void observe(std::span<double>) const`");
  bool satisfied = has_observation;
  RLHOST_CHECK_MEMBER(Presence::required, T, reset, "void reset(Random&)",
                      requires std::is_void_v<decltype(t.reset(random))> ||
                          std::is_same_v<decltype(t.reset(random)), Step>)
  RLHOST_CHECK_MEMBER(
      Presence::required, T, step, "Step step(int action, Random&)",
      requires requires { require_result<Step>(t.step(0, random)); } ||
          requires { require_result<Step>(t.step(input_span, random)); })
  RLHOST_CHECK_MEMBER(Presence::optional, const T, state, "std::int64_t state() const",
                      require_integer(t.state()))
  RLHOST_CHECK_MEMBER(Presence::optional, const T, observe, "void observe(std::span<double>) const",
                      t.observe(output_span))
  RLHOST_CHECK_MEMBER(Presence::optional, T, begin_run, "void begin_run(Random&)",
                      t.begin_run(random))
  RLHOST_CHECK_MEMBER(Presence::optional, const T, legal, "bool legal(int action) const",
                      require_result<bool>(t.legal(0)))
  RLHOST_CHECK_MEMBER(Presence::optional, const T, player, "int player() const",
                      require_result<int>(t.player()))
  RLHOST_CHECK_MEMBER(Presence::optional, T, measure, "void measure(std::span<double>) const",
                      t.measure(output_span))
  RLHOST_CHECK_MEMBER(Presence::optional, const T, gauges, "void gauges(std::span<double>) const",
                      t.gauges(output_span))
  RLHOST_CHECK_MEMBER(Presence::optional, T, draw, "std::string draw() const",
                      require_result<std::string>(t.draw()))
  RLHOST_CHECK_MEMBER(Presence::optional, T, redraw_hidden, "void redraw_hidden(Random&)",
                      t.redraw_hidden(random))
  RLHOST_REJECT_MISNAMED(legal, (0), is_legal, isLegal, valid, allowed)
  RLHOST_REJECT_MISNAMED(draw, (), render, show, print, to_string)
  RLHOST_REJECT_MISNAMED(measure, (output_span), measures, metric, metrics, info)
  RLHOST_REJECT_MISNAMED(begin_run, (random), beginRun, start_run, begin_runs, new_run)
  return satisfied;
}

}  // namespace rlhost::detail::contract
