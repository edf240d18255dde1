// Compile-time checks of the members of a learner (learner.hpp) and of a planner (planner.hpp).
#pragma once

#include <cstdint>
#include <type_traits>

#include <rlhost/detail/contract/members.hpp>
#include <rlhost/planner.hpp>
#include <rlhost/task.hpp>

namespace rlhost::detail::contract {

extern Reference<Task> task;
extern const Task const_task;
extern const Observation observation;
extern const Transition transition;
extern const PlanRequest request;
extern Reference<Solution> solution;

template <class T>
constexpr bool check_agent() {
  constexpr bool is_static = !requires { requires std::is_member_pointer_v<decltype(&T::needs)>; };
  constexpr bool well_named = requires { T::needs; } || !requires { +T::need; };
  static_assert(is_static && well_named, "rlhost: write `static constexpr std::uint64_t needs`");
  return is_static && well_named;
}

/// Checks the members common to plain and SIMD learners. The table members of a SIMD learner take
/// the lane as their first argument.
template <class T, class... Lane>
constexpr bool check_learner() {
  bool satisfied = true;
  RLHOST_CHECK_MEMBER(Presence::required, T, prepare, "void prepare(Task&)", t.prepare(task))
  RLHOST_CHECK_MEMBER(Presence::optional, const T, action_values,
                      "void action_values([lane,] const Observation&, std::span<double>) const",
                      t.action_values(Lane{}..., observation, output_span))
  RLHOST_CHECK_MEMBER(Presence::optional, const T, state_value,
                      "double state_value([lane,] const Observation&) const",
                      require_result<double>(t.state_value(Lane{}..., observation)))
  RLHOST_CHECK_MEMBER(Presence::optional, const T, policy,
                      "void policy([lane,] const Observation&, std::span<double>) const",
                      t.policy(Lane{}..., observation, output_span))
  RLHOST_CHECK_MEMBER(Presence::optional, const T, final_action,
                      "void final_action([lane,] const Observation&, std::span<double>) const",
                      t.final_action(Lane{}..., observation, output_span))
  RLHOST_CHECK_MEMBER(Presence::optional, const T, visits,
                      "void visits([lane,] const Observation&, std::span<double>) const",
                      t.visits(Lane{}..., observation, output_span))
  RLHOST_CHECK_MEMBER(Presence::optional, T, set_action_values,
                      "void set_action_values([lane,] const Observation&, std::span<const double>)",
                      t.set_action_values(Lane{}..., observation, input_span))
  RLHOST_CHECK_MEMBER(Presence::optional, T, set_state_value,
                      "void set_state_value([lane,] const Observation&, double)",
                      t.set_state_value(Lane{}..., observation, 0.0))
  RLHOST_CHECK_MEMBER(Presence::optional, const T, gauges,
                      "void gauges([lane,] std::span<double>) const",
                      t.gauges(Lane{}..., output_span))
  RLHOST_REJECT_MISNAMED(action_values, (Lane{}..., observation, output_span), action_value,
                         actionValues, q_values, get_action_values)
  RLHOST_REJECT_MISNAMED(state_value, (Lane{}..., observation), state_values, stateValue,
                         get_state_value, get_value)
  RLHOST_REJECT_MISNAMED(set_action_values, (Lane{}..., observation, input_span), set_action_value,
                         setActionValues, set_q_values, set_values)
  return satisfied;
}

template <class T>
constexpr bool check_plain_learner() {
  bool satisfied = true;
  RLHOST_CHECK_MEMBER(
      Presence::required, T, act, "int act(const Observation&, Random&)",
      requires requires { require_integer(t.act(observation, random)); } ||
          requires { t.act(observation, random, output_span); })
  RLHOST_CHECK_MEMBER(Presence::required, T, learn, "void learn(const Transition&, Random&)",
                      t.learn(transition, random))
  RLHOST_CHECK_MEMBER(Presence::optional, T, begin_run, "void begin_run(Random&)",
                      t.begin_run(random))
  RLHOST_REJECT_MISNAMED(begin_run, (random), beginRun, start_run, begin_runs, new_run)
  return satisfied;
}

/// Checks a factory: a type whose `configure` selects the implementing class from the parameters.
template <class T>
constexpr bool check_factory() {
  bool satisfied = true;
  RLHOST_CHECK_MEMBER(Presence::required, T, configure, "AgentHandle configure(const Task&) const",
                      t.configure(const_task).release())
  return satisfied;
}

template <class T>
constexpr bool check_planner() {
  bool satisfied = true;
  RLHOST_CHECK_MEMBER(Presence::required, const T, plan,
                      "void plan(const PlanRequest&, Solution&) const", t.plan(request, solution))
  RLHOST_CHECK_MEMBER(Presence::optional, T, prepare, "void prepare(const Task&)", t.prepare(task))
  RLHOST_CHECK_MEMBER(Presence::optional, T, model_options, "std::uint64_t model_options() const",
                      require_integer(t.model_options()))
  return satisfied;
}

}  // namespace rlhost::detail::contract
