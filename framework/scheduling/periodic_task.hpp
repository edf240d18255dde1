// Calls a function periodically on a background thread, while other threads evaluate blocks.
#pragma once

#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>

#include "framework/scheduling/block_source.hpp"

namespace rlhost::framework {

class PeriodicTask {
 public:
  /// If `function` throws, the study is cancelled.
  PeriodicTask(std::chrono::microseconds period, BlockSource& source, ProgressMonitor& monitor,
               const std::function<void()>& function)
      : thread_([=, this, &source, &monitor](const std::stop_token& stop) {
          std::mutex mutex;
          std::unique_lock lock(mutex);
          std::condition_variable_any timer;
          try {
            while (!timer.wait_for(lock, stop, period, [&] { return stop.stop_requested(); }))
              function();
          } catch (...) {
            error_ = std::current_exception();
            monitor.cancelled = true;
            source.close();
          }
        }) {}

  /// Joins the thread, and rethrows its exception.
  void finish() {
    thread_ = {};
    if (error_) std::rethrow_exception(error_);
  }

 private:
  std::exception_ptr error_;
  std::jthread thread_;
};

}  // namespace rlhost::framework
