// Lets an embedding program interrupt a long plugin call.
#pragma once

#include <cstdint>
#include <functional>
#include <utility>

namespace rlhost::framework {

/// During its lifetime, plugin calls on this thread stop once `is_requested` returns true. That
/// function is polled frequently and must not throw.
class InterruptScope {
 public:
  explicit InterruptScope(std::function<bool()> is_requested)
      : is_requested_(std::move(is_requested)), outer_(std::exchange(current, this)) {}
  InterruptScope(const InterruptScope&) = delete;
  InterruptScope& operator=(const InterruptScope&) = delete;
  ~InterruptScope() { current = outer_; }

  /// Implements rlhost_host.interrupted.
  static std::int64_t interrupted() {
    return current != nullptr && current->is_requested_() ? 1 : 0;
  }

 private:
  static inline thread_local const InterruptScope* current = nullptr;

  std::function<bool()> is_requested_;
  const InterruptScope* outer_;
};

}  // namespace rlhost::framework
