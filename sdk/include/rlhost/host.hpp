// The services that the host provides to a plugin: its log, its threads and its memory limit.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <exception>
#include <mutex>
#include <string>

#include <rlhost/abi.h>
#include <rlhost/detail/sized.hpp>
#include <rlhost/error.hpp>

namespace rlhost {

class Host {
 public:
  explicit Host(const rlhost_host* host) : host_(detail::copy_sized_struct(host)) {}

  void debug(const std::string& message) const { host_.log(RLHOST_LOG_DEBUG, message.c_str()); }
  void warn(const std::string& message) const { host_.log(RLHOST_LOG_WARNING, message.c_str()); }

  [[nodiscard]] std::int64_t memory_limit() const { return host_.memory_limit; }

  /// Throws Invalid if `bytes` exceeds the memory limit. Call it before allocating.
  void require_memory(double bytes, const std::string& purpose) const {
    const auto limit = static_cast<double>(memory_limit());
    if (bytes > limit) {
      throw Invalid(text(purpose, " would take about ", format_bytes(bytes),
                         " of memory, and the limit is ", format_bytes(limit)));
    }
  }

  /// Throws if the user has interrupted the call. It is cheap, and parallel_for does it for each
  /// chunk, so only a long loop without one needs it.
  void check_interrupt() const {
    if (host_.interrupted != nullptr && host_.interrupted() != 0)
      throw std::runtime_error("interrupted");
  }

  /// Calls work(begin, end) on consecutive chunks of 0..count, on the host's threads. The chunk
  /// boundaries depend only on the arguments. If several chunks throw, the exception of the lowest
  /// one is rethrown.
  template <class Work>
  void parallel_for(std::int64_t count, std::int64_t chunk_size, Work&& work) const {
    if (count <= chunk_size) {
      check_interrupt();
      if (count > 0) work(std::int64_t{0}, count);
      return;
    }
    std::mutex mutex;
    std::exception_ptr failure;
    std::atomic<std::int64_t> first_failed = count;
    auto run_chunk = [&](std::int64_t i) noexcept {
      if (i > first_failed.load(std::memory_order_relaxed)) return;
      try {
        check_interrupt();
        work(i * chunk_size, std::min(count, (i + 1) * chunk_size));
      } catch (...) {
        const std::lock_guard lock(mutex);
        if (i < first_failed) {
          first_failed = i;
          failure = std::current_exception();
        }
      }
    };
    host_.parallel_for(
        (count + chunk_size - 1) / chunk_size,
        [](void* data, std::int64_t i) { (*static_cast<decltype(run_chunk)*>(data))(i); },
        &run_chunk);
    if (failure) std::rethrow_exception(failure);
  }

 private:
  rlhost_host host_;
};

}  // namespace rlhost
