// Counts the work of a solve, enforces budgets on it, and reports progress to the host. Work is
// counted and never timed, so that an answer does not depend on the machine or its load.
#pragma once

#include <utility>

#include <rlhost/planner.hpp>

#include "types.hpp"

namespace planners {

/// One unit of work is one outcome read in a backup. Only the planner's calling thread may use it.
class WorkMeter {
 public:
  WorkMeter(const rlhost::Host& services, rlhost::Solution& solution)
      : host(services), solution_(solution) {}

  const rlhost::Host host;

  /// Adds work that is about to be done. If that exceeds a budget, it unwinds to `run_within`.
  void charge(Index units) {
    total_ += units;
    if (static_cast<double>(total_) > limit_) throw BudgetExceeded{};
    if (total_ < next_report_) return;
    next_report_ = total_ + report_interval;
    host.check_interrupt();
    report_progress();
  }

  /// Calls `method` with at most `budget` more work, and returns whether it finished. Budgets nest.
  template <class Method>
  bool run_within(double budget, const Method& method) {
    const double outer_limit =
        std::exchange(limit_, std::min(limit_, static_cast<double>(total_) + budget));
    bool finished = true;
    try {
      method();
    } catch (const BudgetExceeded&) {
      finished = false;
    }
    limit_ = outer_limit;
    return finished;
  }

  [[nodiscard]] Index get_total() const { return total_; }
  [[nodiscard]] double get_remaining() const { return limit_ - static_cast<double>(total_); }

  /// Returns `name`, which must be a literal.
  const char* begin_method(const char* name) {
    method_ = name;
    report_progress();
    return name;
  }
  [[nodiscard]] const char* get_method() const { return method_; }

  [[nodiscard]] Index get_iteration_count() const { return iteration_count_; }
  void count_iteration() { ++iteration_count_; }
  void set_error_bound(double bound) { error_bound_ = bound; }

  /// Logs why a method gives way to a slower one.
  void log_handover(const char* reason) const { host.debug(rlhost::text(method_, ": ", reason)); }

 private:
  struct BudgetExceeded {};
  static constexpr Index report_interval = 1 << 20;

  void report_progress() const {
    if (solution_.progress != nullptr)
      solution_.progress(solution_.self, method_, iteration_count_, error_bound_);
  }

  rlhost::Solution& solution_;
  Index total_ = 0, next_report_ = report_interval, iteration_count_ = 0;
  double limit_ = infinity, error_bound_ = infinity;
  const char* method_ = "";
};

}  // namespace planners
