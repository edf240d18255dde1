#include "framework/supervisor/watchdog.hpp"

namespace rlhost::framework {

double Watchdog::get_timeout(CallKind kind) const {
  if (kind == CallKind::none) return 0;
  return timeout_.value_or(kind < CallKind::load ? 0 : kind == CallKind::load ? 20 : 300);
}

std::optional<Watchdog::Timeout> Watchdog::poll(std::span<ThreadActivity> threads,
                                                Clock::time_point now) {
  const double interval = std::chrono::duration<double>(now - last_poll_).count();
  if (interval < 0.02) return std::nullopt;
  last_poll_ = now;
  // A long interval means that the whole command was suspended, which must not count as a stall.
  const double elapsed = std::min(interval, 0.1);

  stalled_seconds_.resize(threads.size());
  for (std::size_t i = 0; i < threads.size(); ++i) {
    const ActiveCallTag tag = threads[i].call_tag.fetch_or(observed_bit, std::memory_order_relaxed);
    stalled_seconds_[i] = (tag & observed_bit) != 0 ? stalled_seconds_[i] + elapsed : 0;
    const double timeout = get_timeout(get_call_kind(tag));
    if (timeout > 0 && stalled_seconds_[i] > timeout) return Timeout{&threads[i], timeout};
  }
  return std::nullopt;
}

}  // namespace rlhost::framework
