// Evaluates blocks on the host's threads.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <vector>

#include "framework/rollout/block.hpp"

namespace rlhost::framework {

struct BlockId {
  std::int64_t job, index;  ///< `job` indexes the experiment's prepared jobs.

  friend auto operator<=>(BlockId, BlockId) = default;
};

/// A thread-safe queue of blocks that also receives their outcomes.
class BlockSource {
 public:
  virtual ~BlockSource() = default;

  /// May block. Returns nothing when no more blocks will come.
  virtual std::optional<BlockId> take_block() = 0;
  /// Takes a block out of order. Returns false if it is not needed.
  virtual bool claim_block(BlockId block) = 0;
  virtual void submit_outcome(BlockId block, BlockOutcome outcome) = 0;
  /// Makes take_block return nothing from now on.
  virtual void close() = 0;
};

/// Returns when the source is exhausted or closed. `lane_count` is as for evaluate_block.
void evaluate_blocks(const std::vector<PreparedJob>& jobs, BlockSource& source,
                     std::int64_t thread_count, ProgressMonitor& monitor,
                     std::int64_t lane_count = 0);

}  // namespace rlhost::framework
