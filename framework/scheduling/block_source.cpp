#include "framework/scheduling/block_source.hpp"

#include <rlhost/host.hpp>

#include "framework/base/platform.hpp"
#include "framework/base/services.hpp"

namespace rlhost::framework {

void evaluate_blocks(const std::vector<PreparedJob>& jobs, BlockSource& source,
                     std::int64_t thread_count, ProgressMonitor& monitor, std::int64_t lane_count) {
  if (thread_count > 0) retain_freed_memory();
  Host(&get_host_services()).parallel_for(thread_count, 1, [&](std::int64_t, std::int64_t) {
    try {
      while (const std::optional<BlockId> block = source.take_block()) {
        if (monitor.cancelled) throw Cancelled();
        source.submit_outcome(
            *block, evaluate_block(jobs.at(block->job), block->index, monitor, lane_count));
      }
    } catch (const Cancelled&) {
      // The thread that cancelled reports the cause.
      source.close();
    } catch (...) {
      monitor.cancelled = true;
      source.close();
      throw;
    }
  });
}

}  // namespace rlhost::framework
