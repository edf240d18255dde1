// Retries the blocks that were in progress when an earlier worker crashed, to find the failing run.
#pragma once

#include <functional>
#include <vector>

#include "framework/scheduling/block_source.hpp"

namespace rlhost::framework {

/// Evaluates those blocks serially, before any other, and calls `on_submitted` after each. A block
/// that crashed in isolation is retried one run at a time. Each crash thus narrows the search,
/// until one run is known to crash and is reported as the job's failure.
void retry_crashed_blocks(const std::vector<PreparedJob>& jobs, const CrashHistory& history,
                          BlockSource& source, ProgressMonitor& monitor,
                          const std::function<void()>& on_submitted);

}  // namespace rlhost::framework
