#include "framework/grading/isolation.hpp"

#include <map>

#include "framework/experiment/failure.hpp"

namespace rlhost::framework {

const CrashRecord* find_grading_crash(const CrashHistory& history, std::uint64_t job_id,
                                      WorkStage stage) {
  // One crash may be an external kill, so the same run must crash twice in isolation. A planner
  // that is not thread-safe never crashes in isolation, but only while several threads grade.
  constexpr int max_concurrent_crashes = 3;
  std::map<std::int64_t, int> crashes_by_run;
  std::map<std::int64_t, int> threads_by_crash;
  int concurrent_crashes = 0;
  for (const CrashRecord& crash : history.get_records(job_id)) {
    if (crash.work.stage != stage) continue;
    if (crash.is_isolated && ++crashes_by_run[crash.work.first_run] == 2) return &crash;
    if (++threads_by_crash[crash.crash_index] == 2 &&
        ++concurrent_crashes == max_concurrent_crashes)
      return &crash;
  }
  return nullptr;
}

std::expected<void, std::string> try_grading(const WorkItem& work, const CrashHistory& history,
                                             const std::function<void()>& function) {
  if (const CrashRecord* crash = find_grading_crash(history, work.job_id, work.stage))
    return std::unexpected(crash->describe());
  try {
    const WorkItemScope scope(work);
    function();
    return {};
  } catch (const std::exception&) {
    return std::unexpected(Failure::from_current_exception().cause);
  }
}

}  // namespace rlhost::framework
