// Detects a thread that has exceeded the timeout for one plugin call.
#pragma once

#include <chrono>
#include <optional>
#include <vector>

#include "framework/worker_state/shared_state.hpp"

namespace rlhost::framework {

class Watchdog {
 public:
  using Clock = std::chrono::steady_clock;
  struct Timeout {
    const ThreadActivity* thread;
    double seconds;
  };

  /// `timeout` is as in SupervisorOptions.
  Watchdog(std::optional<double> timeout, Clock::time_point now)
      : timeout_(timeout), last_poll_(now) {}

  /// Must be called at least ten times a second.
  std::optional<Timeout> poll(std::span<ThreadActivity> threads, Clock::time_point now);

 private:
  [[nodiscard]] double get_timeout(CallKind kind) const;

  std::optional<double> timeout_;
  std::vector<double> stalled_seconds_;  // For each thread.
  Clock::time_point last_poll_;
};

}  // namespace rlhost::framework
