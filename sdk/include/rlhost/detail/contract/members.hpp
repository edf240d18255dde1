// Checks the members of an author's class before it is adapted, so that a mistake produces one
// diagnostic that names the member, and no errors from inside the SDK.
//
// static_assert messages must be literals, so the checks are macros. Each must be used in a
// function template over `T` with a local `bool satisfied`, and describes a member by calls on an
// object `t`.
#pragma once

#include <span>
#include <type_traits>

#include <rlhost/parameters.hpp>
#include <rlhost/random.hpp>

namespace rlhost::detail::contract {

/// The name of every member that the SDK detects.
struct ReservedNames {
  int act, action_values, allocate, begin_episode, begin_run, configure, declare, describe, draw,
      final_action, gauges, learn, legal, legal_actions, measure, model_options, observe, outcomes,
      plan, player, policies, policy, prepare, redraw_hidden, reset, sample, set_action_values,
      set_state_value, start, state, state_value, step, terminal, visits;
};

/// A reserved name is ambiguous here if T has it too, even as a template or a private member.
template <class T>
struct NameProbe : std::conditional_t<std::is_final_v<T>, std::type_identity<T>, T>,
                   ReservedNames {};

// Placeholder arguments for unevaluated calls.

/// Converts to a reference but not to a value, which rejects a member that takes its argument by
/// value and would modify a copy.
template <class Type>
struct Reference {
  operator Type&() const;   // NOLINT(google-explicit-constructor)
  operator Type&&() const;  // NOLINT(google-explicit-constructor)
};
extern Reference<Parameters> parameters;
extern Reference<Random> random;
extern const std::span<double> output_span;
extern const std::span<const double> input_span;

template <class Type>
void require_result(Type result);
template <class Type>
  requires std::is_integral_v<Type> || std::is_enum_v<Type>
void require_integer(Type result);

enum class Presence { optional, required };

}  // namespace rlhost::detail::contract

// clang-format off

/// Whether T has a member function of this name. Public data members may use any name.
#define RLHOST_HAS(T, member)                                                                      \
  ((requires { &T::member; } ||                                                                    \
    !requires { &::rlhost::detail::contract::NameProbe<T>::member; }) &&                           \
   !requires { requires std::is_member_object_pointer_v<decltype(&T::member)>; })

/// Checks one member against its signature. `Self` is T or const T.
#define RLHOST_CHECK_MEMBER(presence, Self, member, signature, ...) {                              \
    constexpr bool declared = RLHOST_HAS(T, member);                                               \
    constexpr bool callable = requires(T& t) { __VA_ARGS__; };                                     \
    constexpr bool found = declared || (presence) == Presence::optional;                           \
    constexpr bool usable = !declared || callable;                                                 \
    constexpr bool is_const = !declared || !callable || requires(Self& t) { __VA_ARGS__; };        \
    static_assert(found, "rlhost: the class lacks `" signature "`");                               \
    static_assert(usable, "rlhost: `" #member "` must be public, in the form `" signature "`");    \
    static_assert(is_const, "rlhost: `" #member "` must be const");                                \
    satisfied = satisfied && found && usable && is_const;                                          \
  }

/// C++23 cannot enumerate a class's members, so this detects only likely misspellings of an absent
/// optional member: a public member that has one of four other names and takes the same arguments.
#define RLHOST_REJECT_MISNAMED(member, arguments, a, b, c, d)                                      \
  RLHOST_REJECT_NAME(member, arguments, a) RLHOST_REJECT_NAME(member, arguments, b)                \
  RLHOST_REJECT_NAME(member, arguments, c) RLHOST_REJECT_NAME(member, arguments, d)
#define RLHOST_REJECT_NAME(member, arguments, other) {                                             \
    constexpr bool well_named = RLHOST_HAS(T, member) || !requires(T& t) { t.other arguments; };   \
    static_assert(well_named,                                                                      \
                  "rlhost: `" #other "` would be ignored: name it `" #member                       \
                  "`, or make it private");                                                        \
    satisfied = satisfied && well_named;                                                           \
  }

// clang-format on

namespace rlhost::detail::contract {

template <class T>
constexpr bool check_class() {
  constexpr bool has_name_and_help = requires {
    require_result<const char*>(T::name), require_result<const char*>(T::help);
    requires !std::is_member_pointer_v<decltype(&T::name)>;
    requires !std::is_member_pointer_v<decltype(&T::help)>;
  };
  constexpr bool constructible = std::is_default_constructible_v<T>;
  static_assert(has_name_and_help,
                "rlhost: the class needs `static constexpr auto name = \"...\"`, and `help`");
  static_assert(constructible, "rlhost: the class needs a public constructor with no arguments");
  bool satisfied = has_name_and_help && constructible;
  RLHOST_CHECK_MEMBER(Presence::optional, T, declare, "void declare(Parameters&)",
                      t.declare(parameters))
  RLHOST_REJECT_MISNAMED(declare, (parameters), Declare, declare_parameters, parameters, params)
  return satisfied;
}

template <class T>
constexpr bool check_copyable() {
  constexpr bool copyable = std::is_copy_constructible_v<T> && std::is_move_assignable_v<T>;
  static_assert(copyable,
                "rlhost: each run gets a copy, so the class must be copyable and "
                "assignable: it can have no const, reference or unique_ptr data");
  return copyable;
}

}  // namespace rlhost::detail::contract
