// Prevents an error, a crash or a timeout in grading from failing the job that is graded.
#pragma once

#include <expected>
#include <functional>
#include <string>

#include "framework/worker_state/crash_history.hpp"

namespace rlhost::framework {

/// Returns the record that confirms that this stage of a job's grading crashes the worker, or null.
const CrashRecord* find_grading_crash(const CrashHistory& history, std::uint64_t job_id,
                                      WorkStage stage);

/// Calls `function` as the thread's `work`, unless `history` confirms that it crashes. The error is
/// the cause of that crash, or of an exception.
std::expected<void, std::string> try_grading(const WorkItem& work, const CrashHistory& history,
                                             const std::function<void()>& function);

}  // namespace rlhost::framework
