// Passes a planner's progress reports from the solving thread to a display thread.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <mutex>
#include <optional>
#include <utility>

namespace rlhost::framework {

class SolveProgress {
 public:
  struct Report {
    std::array<char, 64> method{};  ///< Null-terminated.
    std::int64_t iteration = 0;
    double error_bound = 0;
  };

  /// During its lifetime, solves on this thread report to `progress`.
  class Scope {
   public:
    explicit Scope(SolveProgress& progress) : outer_(std::exchange(current, &progress)) {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() { current = outer_; }

   private:
    SolveProgress* outer_;
  };

  /// Returns null if this thread has no Scope.
  static SolveProgress* get_current() { return current; }

  /// Does not allocate, since a planner may report thousands of times a second.
  void set_report(const char* method, std::int64_t iteration, double error_bound) {
    Report report{.iteration = iteration, .error_bound = error_bound};
    if (method != nullptr)
      std::memcpy(report.method.data(), method, strnlen(method, report.method.size() - 1));
    const std::lock_guard lock(mutex_);
    report_ = report;
  }
  void clear_report() {
    const std::lock_guard lock(mutex_);
    report_.reset();
  }
  /// Returns the latest report of the solve in progress, if there is one.
  [[nodiscard]] std::optional<Report> get_report() const {
    const std::lock_guard lock(mutex_);
    return report_;
  }

 private:
  static inline thread_local SolveProgress* current = nullptr;

  mutable std::mutex mutex_;
  std::optional<Report> report_;
};

}  // namespace rlhost::framework
