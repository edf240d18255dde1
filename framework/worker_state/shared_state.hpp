// The memory that a supervisor shares with its worker process. It starts zeroed and survives a
// crash of the worker. A faulty plugin may have overwritten any of it, so readers clamp sizes.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "framework/worker_state/activity.hpp"

namespace rlhost::framework {

template <std::size_t Capacity>
class FixedString {
 public:
  /// Truncates `text` to the capacity.
  void assign(std::string_view text) { size_ = text.copy(data_.data(), Capacity); }
  [[nodiscard]] std::string str() const { return {data_.data(), std::min(size_, Capacity)}; }

 private:
  std::size_t size_;
  std::array<char, Capacity> data_;
};

template <class Item, std::size_t Capacity>
struct FixedList {
  std::atomic<std::size_t> count;
  std::array<Item, Capacity> storage;

  /// A full list returns its last item again.
  Item& add() { return storage[std::min(count++, Capacity - 1)]; }
  [[nodiscard]] bool is_full() const { return count >= Capacity; }
  std::span<Item> items() { return {storage.data(), std::min(count.load(), Capacity)}; }
};

struct alignas(64) ThreadActivity {
  CallTagSlot call_tag;
  WorkItem work;  ///< The supervisor reads it only after the worker has exited.
};

/// What one thread was doing when a worker crashed or timed out.
struct CrashRecord {
  WorkItem work;
  ActiveCallTag call_tag;
  bool is_isolated;          ///< No other thread can have caused the crash.
  std::int64_t crash_index;  ///< The records of one crash share it.
  FixedString<80> cause;

  [[nodiscard]] std::string describe() const { return format_crash_message(call_tag, cause.str()); }
};

/// A byte queue with one writer and one reader.
struct RingBuffer {
  std::atomic<std::uint64_t> written_count, read_count;
  std::array<char, 1 << 22> bytes;
};

struct SharedWorkerState {
  std::atomic<int> interrupt_signal;
  std::atomic<bool> checkpoint_pending;  ///< The supervisor defers an interrupt while it is set.
  std::atomic<bool> finished;            ///< The command exited, and not a plugin calling exit().
  int rank, rank_count;                  ///< Both are 0 outside MPI.
  int core_count;                        ///< This rank's share of its machine.
  FixedString<8192> resume_hint;         ///< Printed after an interrupt.
  FixedString<1 << 22> restart_state;    ///< Passed from each worker to its replacement.
  FixedList<ThreadActivity, 8192> threads;
  FixedList<FixedString<1016>, 4096> plugin_names;
  FixedList<CrashRecord, 1 << 18> crashes;
  RingBuffer to_worker, from_worker;
};

/// Returns null in a process without a supervisor.
SharedWorkerState* get_shared_state();
/// Must precede every other call into this layer.
void set_shared_state(SharedWorkerState& state);

}  // namespace rlhost::framework
