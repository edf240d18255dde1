// Rank 0's side of a study: assigns blocks to the worker ranks, and receives their outcomes.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "framework/mpi/message_channel.hpp"
#include "framework/scheduling/block_scheduler.hpp"

namespace rlhost::framework {

class Coordinator {
 public:
  /// Sends the manifest immediately, so that all ranks prepare concurrently.
  Coordinator(MessageChannel& channel, int rank_count, const Document& manifest);

  /// Handles the messages that have arrived, and assigns blocks to the ranks whose prepared
  /// experiment has this `signature`. Call it periodically, from one thread.
  void poll(std::uint64_t signature, BlockScheduler& scheduler, ProgressMonitor& monitor);

  std::vector<std::int64_t> completed_block_counts;  ///< For each rank from 1 on.
  double busy_seconds = 0;                           ///< Spent deserializing and merging.

 private:
  void handle_message(const Message& message, std::uint64_t signature, BlockScheduler& scheduler,
                      ProgressMonitor& monitor);

  MessageChannel& channel_;
  std::int64_t attempt_id_;
  std::string study_config_;
  std::map<int, std::int64_t> thread_counts_;  // For each rank that is ready.
};

}  // namespace rlhost::framework
