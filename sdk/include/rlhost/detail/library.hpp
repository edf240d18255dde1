// Builds the rlhost_plugin table that a library exports from a list of classes.
#pragma once

#include <vector>

#include <rlhost/abi.h>
#include <rlhost/detail/arena.hpp>
#include <rlhost/detail/contract/members.hpp>
#include <rlhost/host.hpp>
#include <rlhost/parameters.hpp>
#include <rlhost/task.hpp>

namespace rlhost::detail {

// Defined by environment.hpp, agent.hpp and simd.hpp, so that a library compiles only what it uses.
template <class T>
struct EnvironmentAdapter;
template <class T>
struct AgentAdapter;
template <class T>
struct LaneAdapter;

// Each kind is detected by several members, so that a class that lacks one gets a specific error.
template <class T>
constexpr bool is_agent =
    RLHOST_HAS(T, act) || RLHOST_HAS(T, learn) || RLHOST_HAS(T, plan) || RLHOST_HAS(T, configure);
template <class T>
constexpr bool is_environment =
    RLHOST_HAS(T, describe) || (!is_agent<T> && (RLHOST_HAS(T, outcomes) || RLHOST_HAS(T, step)));
template <class T>
concept WrittenAcrossLanes = LaneAdapter<T>::recognised;

/// The fallback adapter, which reports why a class has no adapter.
template <class T>
struct NoAdapter {
  static constexpr bool is_well_formed() {
    if constexpr (contract::check_class<T>()) {
      constexpr bool known = is_environment<T> || is_agent<T>;
      static_assert(known, "rlhost: the class lacks `describe`, `act` or `plan`");
      static_assert(!known, "rlhost: for a class of this kind, include <rlhost/plugin.hpp>");
    }
    return false;
  }
};

template <class Adapter>
concept CompleteType = requires { sizeof(Adapter); };
template <class T, class Adapter>
using AdapterIfDefined = std::conditional_t<CompleteType<Adapter>, Adapter, NoAdapter<T>>;
template <class T>
using AdapterOf = AdapterIfDefined<
    T, std::conditional_t<is_environment<T>, EnvironmentAdapter<T>,
                          std::conditional_t<is_agent<T>, AgentAdapter<T>, NoAdapter<T>>>>;

class Library {
 public:
  template <class... Types>
  static const rlhost_plugin* entry() noexcept {
    // The product checks every class, whereas && would stop at the first invalid one.
    if constexpr ((int{AdapterOf<Types>::is_well_formed()} * ...) != 0) {
      try {
        static const Library library{std::type_identity<Types>()...};
        return &library.table_;
      } catch (...) {
        return nullptr;
      }
    }
    return nullptr;
  }

 private:
  template <class... Types>
  [[gnu::cold]] explicit Library(std::type_identity<Types>... /*types*/) {
    (add_type<Types>(), ...);
    table_ = {sizeof(rlhost_plugin), RLHOST_ABI_VERSION, arena_.store_list(environments_),
              arena_.store_list(agents_)};
  }

  template <class T>
  [[gnu::cold]] static T create_with_values(const rlhost_value* values) {
    T object{};
    Parameters::of(object).assign(values);
    return object;
  }

  template <class T>
  [[gnu::cold]] void add_type() {
    T defaults{};
    const auto* parameters = Declaration::to_abi(Parameters::of(defaults).declarations(), arena_);
    if constexpr (is_environment<T>) {
      const auto configure = [](const rlhost_host* host, const rlhost_value* values,
                                const rlhost_environment** out, rlhost_error* error) {
        return translate_exceptions(error, [&] {
          *out = &EnvironmentAdapter<T>::make(create_with_values<T>(values), Host(host))
                      .release()
                      ->table;
        });
      };
      environments_.push_back(arena_.store(rlhost_environment_type{
          sizeof(rlhost_environment_type), T::name, T::help, parameters, configure}));
    } else {
      using Adapter = AgentAdapter<T>;
      const auto configure = [](const rlhost_host* host, const rlhost_value* values,
                                const rlhost_task* task, const rlhost_agent** out,
                                rlhost_error* error) {
        return translate_exceptions(error, [&] [[gnu::cold]] {
          *out = &Adapter::make(create_with_values<T>(values),
                                Task(copy_sized_struct(task), Host(host)))
                      .release()
                      ->table;
        });
      };
      agents_.push_back(arena_.store(rlhost_agent_type{sizeof(rlhost_agent_type), T::name, T::help,
                                                       parameters, Adapter::get_needs(),
                                                       Adapter::is_planner ? 1 : 0, configure}));
    }
  }

  Arena arena_;
  std::vector<const rlhost_environment_type*> environments_;
  std::vector<const rlhost_agent_type*> agents_;
  rlhost_plugin table_{};
};

}  // namespace rlhost::detail

#define RLHOST_PLUGIN(...)                                  \
  extern "C" const rlhost_plugin* rlhost_plugin_entry() {   \
    return ::rlhost::detail::Library::entry<__VA_ARGS__>(); \
  }
