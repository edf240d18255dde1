// The assignment of blocks to threads and ranks, and the order in which results are merged.
#include "framework/scheduling/block_scheduler.hpp"

#include <algorithm>
#include <future>
#include <numeric>
#include <random>
#include <thread>

#include <gtest/gtest.h>

namespace rlhost::framework {
namespace {

using Indices = std::vector<std::int64_t>;
using Blocks = std::vector<BlockId>;

BlockScheduler make_scheduler(const Indices& block_counts, bool keep_going = true) {
  return {block_counts, std::vector<JobProgress>(block_counts.size()), keep_going};
}

/// Merging concatenates `diverged`, so a merged result lists its blocks in the order of merging.
BlockResult make_result(std::int64_t index) { return {.diverged = {{index, 0}}}; }

BlockOutcome make_failure(std::int64_t index) {
  return std::unexpected(Failure{"failed", index, 1});
}

Indices get_merge_order(const BlockOutcome& outcome) {
  Indices order;
  for (const Divergence& marker : outcome.value().diverged) order.push_back(marker.run);
  return order;
}

Indices make_range(std::int64_t count) {
  Indices indices(count);
  std::ranges::iota(indices, 0);
  return indices;
}

Blocks take_all_blocks(BlockScheduler& scheduler) {
  Blocks blocks;
  while (const auto block = scheduler.take_block()) blocks.push_back(*block);
  return blocks;
}

TEST(BlockScheduler, AssignsEachBlockOnceInOrder) {
  BlockScheduler scheduler = make_scheduler({2, 0, 1});
  EXPECT_EQ(scheduler.get_unassigned_count(), 3);
  EXPECT_EQ(take_all_blocks(scheduler), (Blocks{{0, 0}, {0, 1}, {2, 0}}));
  EXPECT_EQ(scheduler.get_unassigned_count(), 0);
}

TEST(BlockScheduler, MergesEveryArrivalOrderInIndexOrderAndIgnoresDuplicates) {
  Indices arrivals{0, 0, 1, 2, 2, 3};
  do {
    BlockScheduler scheduler = make_scheduler({4});
    for (const std::int64_t index : arrivals)
      scheduler.submit_outcome({0, index}, make_result(index));
    ASSERT_EQ(scheduler.get_unassigned_count(), 0);
    ASSERT_EQ(get_merge_order(scheduler.take_outcome(0)), make_range(4));
  } while (std::ranges::next_permutation(arrivals).found);
}

TEST(BlockScheduler, ResumesWithoutRepeatingStoredBlocks) {
  BlockScheduler scheduler({5}, {{make_result(0), 1, {{3, make_result(3)}}}}, true);
  EXPECT_EQ(scheduler.get_unassigned_count(), 3);
  const Blocks blocks = take_all_blocks(scheduler);
  EXPECT_EQ(blocks, (Blocks{{0, 1}, {0, 2}, {0, 4}}));
  for (const BlockId block : blocks) scheduler.submit_outcome(block, make_result(block.index));
  EXPECT_EQ(get_merge_order(scheduler.take_outcome(0)), make_range(5));
}

TEST(BlockScheduler, ClaimsABlockOnlyIfItIsUnassigned) {
  BlockScheduler scheduler = make_scheduler({4});
  EXPECT_EQ(scheduler.take_block(), (BlockId{0, 0}));
  EXPECT_TRUE(scheduler.claim_block({0, 2}));
  for (const std::int64_t index : {0, 2, 4})
    EXPECT_FALSE(scheduler.claim_block({0, index})) << index;
  EXPECT_EQ(take_all_blocks(scheduler), (Blocks{{0, 1}, {0, 3}}));
}

TEST(BlockScheduler, AFailureCancelsOnlyTheLaterBlocksOfItsJob) {
  BlockScheduler scheduler = make_scheduler({6, 1});
  scheduler.submit_outcome({0, 2}, make_failure(2));
  EXPECT_EQ(scheduler.get_unassigned_count(), 3);
  EXPECT_EQ(take_all_blocks(scheduler), (Blocks{{0, 0}, {0, 1}, {1, 0}}));
}

TEST(BlockScheduler, ReportsTheFailureWithTheLowestIndex) {
  Indices arrivals{1, 3, 4};
  do {
    BlockScheduler scheduler = make_scheduler({6});
    for (const std::int64_t index : arrivals)
      scheduler.submit_outcome({0, index}, make_failure(index));
    EXPECT_EQ(scheduler.get_unassigned_count(), 1);
    const BlockOutcome outcome = scheduler.take_outcome(0);
    ASSERT_FALSE(outcome);
    EXPECT_EQ(outcome.error().first_run, 1);
  } while (std::ranges::next_permutation(arrivals).found);
}

TEST(BlockScheduler, AFailureClosesItUnlessItKeepsGoing) {
  BlockScheduler scheduler = make_scheduler({2, 2}, false);
  scheduler.submit_outcome({0, 0}, make_failure(0));
  EXPECT_EQ(scheduler.take_block(), std::nullopt);
}

TEST(BlockScheduler, RequeuesOnlyTheUnfinishedBlocksOfOneRank) {
  BlockScheduler scheduler = make_scheduler({4});
  for (const int rank : {1, 1, 2}) ASSERT_TRUE(scheduler.assign_block(rank));
  scheduler.complete_block(1, {0, 0});
  EXPECT_EQ(scheduler.get_assigned_count(1), 1);
  scheduler.requeue_blocks(1);
  EXPECT_EQ(scheduler.get_assigned_count(1), 0);
  EXPECT_EQ(scheduler.get_assigned_count(2), 1);
  EXPECT_EQ(scheduler.get_unassigned_count(), 2);
  scheduler.complete_block(2, {0, 2});
  EXPECT_EQ(take_all_blocks(scheduler), (Blocks{{0, 1}, {0, 3}}));
}

/// Returns what a thread takes while rank 1 holds the only block, when `release` then runs.
std::optional<BlockId> take_during(const std::function<void(BlockScheduler&)>& release) {
  BlockScheduler scheduler = make_scheduler({1});
  EXPECT_TRUE(scheduler.assign_block(1));
  auto taken = std::async(std::launch::async, [&] { return scheduler.take_block(); });
  EXPECT_EQ(taken.wait_for(std::chrono::milliseconds(50)), std::future_status::timeout);
  release(scheduler);
  return taken.get();
}

TEST(BlockScheduler, AThreadWaitsWhileARankHoldsABlock) {
  EXPECT_EQ(take_during([](auto& scheduler) { scheduler.requeue_blocks(1); }), (BlockId{0, 0}));
  EXPECT_EQ(take_during([](auto& scheduler) { scheduler.complete_block(1, {0, 0}); }),
            std::nullopt);
  EXPECT_EQ(take_during([](auto& scheduler) { scheduler.close(); }), std::nullopt);
}

TEST(BlockScheduler, VisitsAJobOnceAfterEachChange) {
  BlockScheduler scheduler = make_scheduler({3, 3});
  const auto list_dirty_jobs = [&] {
    std::vector<Indices> jobs;
    scheduler.for_each_dirty_job([&](std::int64_t job, const JobProgress& progress) {
      jobs.push_back({job, progress.merged_count, std::ssize(progress.pending)});
    });
    return jobs;
  };
  for (const std::int64_t index : {0, 2}) scheduler.submit_outcome({1, index}, make_result(index));
  EXPECT_EQ(list_dirty_jobs(), (std::vector<Indices>{{1, 1, 1}}));
  EXPECT_TRUE(list_dirty_jobs().empty());
  scheduler.submit_outcome({1, 1}, make_result(1));
  EXPECT_EQ(list_dirty_jobs(), (std::vector<Indices>{{1, 3, 0}}));
}

TEST(BlockScheduler, ThreadsAndAnUnreliableRankCompleteEveryBlock) {
  for (unsigned seed = 0; seed < 50; ++seed) {
    std::mt19937 random(seed);
    Indices block_counts(1 + random() % 5);
    for (std::int64_t& count : block_counts) count = random() % 60;
    BlockScheduler scheduler = make_scheduler(block_counts);
    // The rank takes the first block before any thread can.
    std::optional<BlockId> remote = scheduler.assign_block(1);
    std::vector<std::jthread> threads;
    for (int i = 0; i < 3; ++i) {
      threads.emplace_back([&] {
        while (const auto block = scheduler.take_block()) {
          std::this_thread::yield();
          scheduler.submit_outcome(*block, make_result(block->index));
        }
      });
    }
    for (; remote; remote = scheduler.assign_block(1)) {
      if (random() % 3 != 0) scheduler.submit_outcome(*remote, make_result(remote->index));
      // A requeued block may thus be submitted twice.
      scheduler.requeue_blocks(1);
      std::this_thread::yield();
    }
    threads.clear();
    for (std::size_t job = 0; job < block_counts.size(); ++job)
      ASSERT_EQ(get_merge_order(scheduler.take_outcome(job)), make_range(block_counts[job]))
          << seed;
  }
}

}  // namespace
}  // namespace rlhost::framework
