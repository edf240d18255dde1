// Compile-time checks of the members of a class that is written across lanes (simd.hpp).
#pragma once

#include <cstdint>

#include <rlhost/detail/contract/agents.hpp>
#include <rlhost/simd/dispatch.hpp>
#include <rlhost/simd/lanes.hpp>

namespace rlhost::detail::contract {

extern Reference<simd::Storage> storage;
extern const simd::Lanes<simd::ScalarGroup> lanes;

template <class T>
constexpr bool check_lane_class() {
  bool satisfied = true;
  RLHOST_CHECK_MEMBER(Presence::required, T, allocate, "void allocate(simd::Storage&)",
                      t.allocate(storage))
  return satisfied;
}

template <class T>
constexpr bool check_lane_learner() {
  bool satisfied = true;
  RLHOST_CHECK_MEMBER(Presence::required, T, act,
                      "template <class L> typename L::Index act(const L&)",
                      require_integer(t.act(lanes)))
  RLHOST_CHECK_MEMBER(Presence::required, T, learn, "template <class L> void learn(const L&)",
                      t.learn(lanes))
  RLHOST_CHECK_MEMBER(Presence::optional, T, begin_episode,
                      "template <class L> void begin_episode(const L&)", t.begin_episode(lanes))
  RLHOST_REJECT_MISNAMED(begin_episode, (lanes), beginEpisode, start_episode, begin_episodes,
                         new_episode)
  return satisfied;
}

template <class T>
constexpr bool check_lane_environment() {
  bool satisfied = true;
  RLHOST_CHECK_MEMBER(Presence::required, T, begin_run,
                      "template <class L> void begin_run(const L&)", t.begin_run(lanes))
  RLHOST_CHECK_MEMBER(Presence::required, T, reset, "template <class L> void reset(const L&)",
                      t.reset(lanes))
  RLHOST_CHECK_MEMBER(Presence::required, T, step, "template <class L> void step(const L&)",
                      t.step(lanes))
  RLHOST_CHECK_MEMBER(Presence::optional, const T, gauges,
                      "void gauges(std::int64_t lane, std::span<double>) const",
                      t.gauges(std::int64_t{}, output_span))
  return satisfied;
}

}  // namespace rlhost::detail::contract
