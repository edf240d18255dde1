// Assigns a study's blocks to threads and ranks, and merges their results.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <map>
#include <mutex>
#include <set>
#include <vector>

#include "framework/scheduling/block_source.hpp"

namespace rlhost::framework {

/// A job's finished blocks. They are merged in index order, whatever order they arrive in.
struct JobProgress {
  BlockResult merged{};  ///< The first `merged_count` blocks.
  std::int64_t merged_count = 0;
  std::map<std::int64_t, BlockResult> pending{};  ///< By index; these wait for an earlier block.
};

class BlockScheduler final : public BlockSource {
 public:
  /// Both vectors have an item for each job. Unless `keep_going`, a failure closes the scheduler.
  BlockScheduler(const std::vector<std::int64_t>& block_counts, std::vector<JobProgress> progress,
                 bool keep_going);

  /// Waits only while other ranks hold blocks, because those may be requeued.
  std::optional<BlockId> take_block() override;
  bool claim_block(BlockId block) override;
  /// Ignores a duplicate result. A failure cancels the job's later blocks.
  void submit_outcome(BlockId block, BlockOutcome outcome) override;
  void close() override;

  [[nodiscard]] std::int64_t get_unassigned_count() const;

  // These serve other ranks, and never wait.
  std::optional<BlockId> assign_block(int rank);
  [[nodiscard]] std::int64_t get_assigned_count(int rank) const;
  void complete_block(int rank, BlockId block);
  /// Call when the rank will submit none of its remaining blocks.
  void requeue_blocks(int rank);

  /// Visits the index and progress of each job that has a new result since the last call.
  void for_each_dirty_job(const std::function<void(std::size_t, const JobProgress&)>& visit);

  /// Call after all threads and ranks have finished.
  BlockOutcome take_outcome(std::size_t job);

 private:
  struct JobState {
    std::mutex mutex;  // Guards `progress` only, so that a slow merge blocks no other job.
    JobProgress progress;
    std::int64_t next = 0;           // The next block to assign.
    std::set<std::int64_t> claimed;  // Finished or claimed blocks at or after `next`.
    std::optional<Failure> failure;
    std::int64_t end = 0;  // The index of the failed block, or else the block count.
  };

  std::optional<BlockId> pop_block();

  bool keep_going_;
  std::vector<JobState> jobs_;
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::size_t current_job_ = 0;  // No earlier job has unassigned blocks.
  std::int64_t unassigned_count_ = 0, assigned_count_ = 0;
  std::set<BlockId> requeued_;
  std::map<int, std::set<BlockId>> assigned_;  // By rank.
  std::set<std::size_t> dirty_jobs_;
  bool closed_ = false;
};

}  // namespace rlhost::framework
