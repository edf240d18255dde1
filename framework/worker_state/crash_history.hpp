// The crashes of this command's earlier workers. It is empty without a supervisor.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "framework/worker_state/shared_state.hpp"

namespace rlhost::framework {

class CrashHistory {
 public:
  CrashHistory() = default;
  explicit CrashHistory(std::span<const CrashRecord> records) {
    for (const CrashRecord& record : records) by_job_[record.work.job_id].push_back(record);
  }

  /// Returns the oldest first.
  [[nodiscard]] std::span<const CrashRecord> get_records(std::uint64_t job_id) const {
    const auto found = by_job_.find(job_id);
    return found == by_job_.end() ? std::span<const CrashRecord>() : found->second;
  }

  /// Returns null unless loading this library crashed a worker. Loading belongs to no job.
  [[nodiscard]] const CrashRecord* find_load_crash(PluginId library) const {
    const auto records = get_records(0);
    const auto found =
        std::ranges::find(records, make_call_tag(library, CallKind::load), &CrashRecord::call_tag);
    return found == records.end() ? nullptr : &*found;
  }

 private:
  std::map<std::uint64_t, std::vector<CrashRecord>> by_job_;
};

inline CrashHistory get_crash_history(SharedWorkerState* state) {
  return state == nullptr ? CrashHistory() : CrashHistory(state->crashes.items());
}

}  // namespace rlhost::framework
