#include "framework/scheduling/crash_isolation.hpp"

#include <format>
#include <map>

#include "framework/grading/isolation.hpp"

namespace rlhost::framework {
namespace {

struct BlockCrashes {
  const CrashRecord* single_run = nullptr;
  std::vector<const CrashRecord*> isolated;  // No other block was in progress.
  std::vector<const CrashRecord*> concurrent;

  /// One crash of a whole block is not enough, because it may be an out-of-memory kill.
  [[nodiscard]] std::optional<Failure> find_confirmed_failure() const {
    if (single_run != nullptr)
      return Failure{single_run->describe(), single_run->work.first_run, 1};
    if (isolated.size() < 2) return std::nullopt;
    const CrashRecord& crash = *isolated.back();
    return Failure{crash.describe() + ", though each of these runs passes on its own",
                   crash.work.first_run, crash.work.run_count};
  }
};

/// A crash in grading makes its block retry, but is not a failure of the job.
std::map<std::int64_t, BlockCrashes> group_by_block(const JobSpec& job,
                                                    const CrashHistory& history) {
  std::map<std::int64_t, BlockCrashes> blocks;
  const CrashRecord* grading_crash = find_grading_crash(history, job.id, WorkStage::grade_run);
  for (const CrashRecord& crash : history.get_records(job.id)) {
    if (crash.work.run_count == 0) continue;
    // Grading, which is now disabled, explains the crashes up to that one. Any other will recur.
    if (grading_crash != nullptr && crash.crash_index <= grading_crash->crash_index) continue;
    BlockCrashes& block = blocks[crash.work.first_run / get_block_size(job)];
    if (crash.work.stage == WorkStage::single_run) {
      block.single_run = &crash;
    } else if (crash.work.stage != WorkStage::grade_run) {
      (crash.is_isolated ? block.isolated : block.concurrent).push_back(&crash);
    }
  }
  return blocks;
}

BlockOutcome retry_block(const PreparedJob& job, std::int64_t index, const BlockCrashes& crashes,
                         ProgressMonitor& monitor) {
  std::optional<Failure> failure = crashes.find_confirmed_failure();
  if (!failure && !crashes.isolated.empty()) {
    const WorkItem& work = crashes.isolated.back()->work;
    failure = find_failing_run(job, work.first_run, work.run_count, monitor);
  }
  if (failure) return std::unexpected(*failure);
  return evaluate_block(job, index, monitor);
}

/// Blocks of one job that repeatedly crash together, but pass separately, share mutable state. The
/// results that they did return are therefore unreliable too.
std::optional<Failure> detect_data_race(const std::map<std::int64_t, BlockCrashes>& blocks) {
  constexpr int max_crash_count = 3;
  std::map<std::int64_t, int> blocks_by_crash;
  int crash_count = 0;
  for (const auto& [index, block] : blocks) {
    if (block.find_confirmed_failure()) return std::nullopt;
    for (const CrashRecord* crash : block.concurrent) {
      if (++blocks_by_crash[crash->crash_index] != 2 || ++crash_count < max_crash_count) continue;
      return Failure{
          std::format("the worker {} {} times, and only with several threads running; a plugin may "
                      "not be thread-safe, or memory may be insufficient, so try --threads 1",
                      crash->cause.str(), crash_count),
          crash->work.first_run, crash->work.run_count};
    }
  }
  return std::nullopt;
}

}  // namespace

void retry_crashed_blocks(const std::vector<PreparedJob>& jobs, const CrashHistory& history,
                          BlockSource& source, ProgressMonitor& monitor,
                          const std::function<void()>& on_submitted) {
  for (std::int64_t j = 0; j < std::ssize(jobs); ++j) {
    const auto blocks = group_by_block(jobs[j], history);
    bool failed = false;
    for (const auto& [index, crashes] : blocks) {
      if (failed || !source.claim_block({j, index})) continue;
      BlockOutcome outcome = retry_block(jobs[j], index, crashes, monitor);
      failed = !outcome;
      source.submit_outcome({j, index}, std::move(outcome));
      on_submitted();
    }
    if (const auto failure = detect_data_race(blocks); failure && !failed)
      source.submit_outcome({j, 0}, std::unexpected(*failure));
  }
}

}  // namespace rlhost::framework
