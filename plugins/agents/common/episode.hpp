// What the learners that wait for the end of an episode share.
#pragma once

#include <cstddef>

#include <rlhost/error.hpp>
#include <rlhost/task.hpp>

namespace common {

/// After this many steps a learner stops waiting, learns as if the episode had been truncated, and
/// goes on. That bounds its memory, and lets it leave a loop that its policy would never leave.
inline constexpr std::size_t longest_wait = 100'000;

inline void require_episodes(const rlhost::Task& task) {
  if (task.has_trait(RLHOST_CONTINUING) && task.horizon == 0 && task.step_limit == 0) {
    throw rlhost::Invalid(
        "it learns when an episode ends, and this task never ends: set a `step_limit`");
  }
}

}  // namespace common
