#include "framework/scheduling/block_scheduler.hpp"

namespace rlhost::framework {

BlockScheduler::BlockScheduler(const std::vector<std::int64_t>& block_counts,
                               std::vector<JobProgress> progress, bool keep_going)
    : keep_going_(keep_going), jobs_(block_counts.size()) {
  for (std::size_t j = 0; j < jobs_.size(); ++j) {
    JobState& job = jobs_[j];
    job.progress = std::move(progress[j]);
    job.end = block_counts[j];
    job.next = job.progress.merged_count;
    for (const auto& [index, result] : job.progress.pending) job.claimed.insert(index);
    unassigned_count_ += job.end - job.next - std::ssize(job.claimed);
  }
}

std::optional<BlockId> BlockScheduler::pop_block() {
  if (closed_) return std::nullopt;
  while (!requeued_.empty()) {
    const BlockId block = requeued_.extract(requeued_.begin()).value();
    if (block.index < jobs_[block.job].end) return block;
  }
  for (; current_job_ < jobs_.size(); ++current_job_) {
    JobState& job = jobs_[current_job_];
    while (job.claimed.erase(job.next) > 0) ++job.next;
    if (job.next >= job.end) continue;
    --unassigned_count_;
    return BlockId{static_cast<std::int64_t>(current_job_), job.next++};
  }
  return std::nullopt;
}

std::optional<BlockId> BlockScheduler::take_block() {
  std::unique_lock lock(mutex_);
  std::optional<BlockId> block;
  changed_.wait(lock, [&] { return (block = pop_block()) || assigned_count_ == 0 || closed_; });
  return block;
}

bool BlockScheduler::claim_block(BlockId block) {
  const std::lock_guard lock(mutex_);
  JobState& job = jobs_.at(block.job);
  const bool needed =
      block.index >= job.next && block.index < job.end && job.claimed.insert(block.index).second;
  unassigned_count_ -= needed ? 1 : 0;
  return needed;
}

void BlockScheduler::submit_outcome(BlockId block, BlockOutcome outcome) {
  claim_block(block);  // A rank may hold a block from before this process restarted.
  JobState& job = jobs_.at(block.job);
  if (!outcome) {
    const std::lock_guard lock(mutex_);
    if (block.index >= job.end) return;
    for (; job.end > block.index; --job.end)
      unassigned_count_ -= job.end > job.next && !job.claimed.contains(job.end - 1) ? 1 : 0;
    job.failure = std::move(outcome).error();
    // All earlier blocks are already assigned, so the first failing run is still found.
    closed_ = closed_ || !keep_going_;
    return;
  }
  {
    const std::lock_guard lock(job.mutex);
    auto& [merged, merged_count, pending] = job.progress;
    if (block.index >= merged_count) pending.emplace(block.index, *std::move(outcome));
    for (; !pending.empty() && pending.begin()->first == merged_count; ++merged_count)
      merged.merge(std::move(pending.extract(pending.begin()).mapped()));
  }
  const std::lock_guard lock(mutex_);
  dirty_jobs_.insert(block.job);
}

void BlockScheduler::close() {
  const std::lock_guard lock(mutex_);
  closed_ = true;
  changed_.notify_all();
}

std::int64_t BlockScheduler::get_unassigned_count() const {
  const std::lock_guard lock(mutex_);
  return unassigned_count_ + std::ssize(requeued_);
}

std::optional<BlockId> BlockScheduler::assign_block(int rank) {
  const std::lock_guard lock(mutex_);
  const std::optional<BlockId> block = pop_block();
  if (block && assigned_[rank].insert(*block).second) ++assigned_count_;
  return block;
}

std::int64_t BlockScheduler::get_assigned_count(int rank) const {
  const std::lock_guard lock(mutex_);
  return assigned_.contains(rank) ? std::ssize(assigned_.at(rank)) : 0;
}

void BlockScheduler::complete_block(int rank, BlockId block) {
  const std::lock_guard lock(mutex_);
  assigned_count_ -= static_cast<std::int64_t>(assigned_[rank].erase(block));
  if (assigned_count_ == 0) changed_.notify_all();
}

void BlockScheduler::requeue_blocks(int rank) {
  const std::lock_guard lock(mutex_);
  assigned_count_ -= std::ssize(assigned_[rank]);
  requeued_.merge(assigned_[rank]);
  assigned_.erase(rank);
  changed_.notify_all();
}

void BlockScheduler::for_each_dirty_job(
    const std::function<void(std::size_t, const JobProgress&)>& visit) {
  std::unique_lock lock(mutex_);
  const std::set<std::size_t> indices = std::exchange(dirty_jobs_, {});
  lock.unlock();
  for (const std::size_t j : indices) {
    // The visitor gets a copy, so that a slow disk blocks no other thread.
    std::unique_lock job_lock(jobs_[j].mutex);
    const JobProgress progress = jobs_[j].progress;
    job_lock.unlock();
    visit(j, progress);
  }
}

BlockOutcome BlockScheduler::take_outcome(std::size_t job) {
  if (const auto& failure = jobs_[job].failure) return std::unexpected(*failure);
  return std::move(jobs_[job].progress.merged);
}

}  // namespace rlhost::framework
