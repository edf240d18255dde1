// The failure of one job, which need not stop the rest of its study.
#pragma once

#include <cstdint>
#include <expected>
#include <functional>
#include <string>

#include "framework/experiment/job.hpp"
#include "framework/worker_state/crash_history.hpp"

namespace rlhost::framework {

struct Failure {
  std::string cause;
  /// One run, or several that fail only together, or none if the job failed before its runs.
  std::int64_t first_run = 0, run_count = 0;
  bool is_input_error = false;

  /// Call inside a catch block.
  static Failure from_current_exception(std::int64_t first_run = 0, std::int64_t run_count = 0);

  /// Names the job, the runs and the seed.
  [[nodiscard]] std::string describe(const JobIdentity& job) const;
  /// Throws InputError or std::runtime_error.
  [[noreturn]] void raise(const JobIdentity& job) const;
};

struct FailureHandling {
  bool keep_going = false;  ///< Record a failed job and run the others, instead of throwing.
  CrashHistory crash_history{};
};

/// Calls `function` as a stage that precedes the job's runs, unless that stage crashed an earlier
/// worker. An InputError always propagates, because stopping loses no results yet.
std::expected<void, Failure> try_job_stage(const JobIdentity& job, WorkStage stage,
                                           const FailureHandling& handling,
                                           const std::function<void()>& function);

}  // namespace rlhost::framework
