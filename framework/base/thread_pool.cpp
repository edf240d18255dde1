// A planner runs thousands of short loops. OpenMP ends each at a barrier that waits for every
// thread, even one that is descheduled, which made small solves hundreds of times slower on
// a busy machine. Here a loop waits only for the threads that joined it.
#include "framework/base/thread_pool.hpp"

#include <algorithm>
#include <atomic>
#include <cfenv>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "framework/base/process.hpp"

namespace rlhost::framework {
namespace {

using namespace std::chrono_literals;

struct ParallelLoop {
  std::int64_t count;
  void (*work)(void*, std::int64_t);
  void* data;
  std::int64_t worker_count;
  std::atomic<std::int64_t> next_index = 0;

  void run_iterations() {
    for (std::int64_t i = next_index++; i < count; i = next_index++) work(data, i);
  }
};

/// A condition variable that spins before it blocks, because the expected wait is short.
class SpinCondition {
 public:
  template <class Predicate>
  void wait(std::chrono::microseconds spin_time, Predicate predicate) {
    for (const auto deadline = std::chrono::steady_clock::now() + spin_time; !predicate();) {
      if (std::chrono::steady_clock::now() < deadline) continue;
      std::unique_lock lock(mutex_);
      ++blocked_count_;
      condition_.wait(lock, predicate);
      --blocked_count_;
      return;
    }
  }
  void notify() {
    if (blocked_count_ == 0) return;
    const std::lock_guard lock(mutex_);
    condition_.notify_all();
  }

 private:
  std::atomic<int> blocked_count_ = 0;
  std::mutex mutex_;
  std::condition_variable condition_;
};

class ThreadPool {
 public:
  const std::int64_t process_id = get_process_id();

  /// Returns false, without running the loop, if the pool is busy.
  bool try_run(ParallelLoop& loop) {
    if (busy_.exchange(true)) return false;
    try {
      for (; thread_count_ < loop.worker_count; ++thread_count_)
        std::thread(&ThreadPool::run_worker, this, thread_count_, get_float_environment()).detach();
    } catch (const std::system_error&) {
      // The thread limit is reached, so the loop uses the existing threads.
    }
    loop_ = &loop;
    ++generation_;
    loop_started_.notify();
    loop.run_iterations();
    loop_ = nullptr;
    workers_idle_.wait(200us, [&] { return active_count_ == 0; });
    busy_ = false;
    return true;
  }

 private:
  static std::fenv_t get_float_environment() {
    std::fenv_t environment;
    std::fegetenv(&environment);
    return environment;
  }

  [[noreturn]] void run_worker(std::int64_t index, std::fenv_t float_environment) {
    // A Windows thread does not inherit it, and would round long double to 53 bits.
    std::fesetenv(&float_environment);
    for (std::uint64_t last_generation = 0;;) {
      loop_started_.wait(300us, [&] { return generation_ != last_generation; });
      last_generation = generation_;
      ++active_count_;
      if (ParallelLoop* loop = loop_; loop != nullptr && index < loop->worker_count)
        loop->run_iterations();
      if (--active_count_ == 0) workers_idle_.notify();
    }
  }

  std::atomic<bool> busy_ = false;
  std::int64_t thread_count_ = 0;
  std::atomic<ParallelLoop*> loop_ = nullptr;
  std::atomic<std::uint64_t> generation_ = 0;
  std::atomic<int> active_count_ = 0;
  SpinCondition loop_started_, workers_idle_;
};

/// The pool is leaked, as its threads never exit. A forked child lacks them and creates a new pool.
ThreadPool& get_thread_pool() {
  static std::atomic<ThreadPool*> current = new ThreadPool;
  if (current.load()->process_id != get_process_id()) current = new ThreadPool;
  return *current;
}

}  // namespace

void parallel_for(int threads, std::int64_t count, void (*work)(void*, std::int64_t), void* data) {
  ParallelLoop loop{count, work, data, std::min<std::int64_t>(threads, count) - 1};
  if (loop.worker_count <= 0 || !get_thread_pool().try_run(loop)) loop.run_iterations();
}

}  // namespace rlhost::framework
