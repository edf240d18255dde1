#include "framework/mpi/coordinator.hpp"

#include <chrono>
#include <format>

#include "framework/base/services.hpp"
#include "framework/mpi/protocol.hpp"

namespace rlhost::framework {

using Clock = std::chrono::steady_clock;

Coordinator::Coordinator(MessageChannel& channel, int rank_count, const Document& manifest)
    : completed_block_counts(rank_count - 1),
      channel_(channel),
      attempt_id_(Clock::now().time_since_epoch().count()),
      study_config_(serialize(MessageType::study_config, attempt_id_, manifest.name,
                              (std::filesystem::current_path() / manifest.directory).string(),
                              dump_json(*manifest.root))) {
  for (int rank = 1; rank < rank_count; ++rank) channel_.send({rank, study_config_});
}

void Coordinator::poll(std::uint64_t signature, BlockScheduler& scheduler,
                       ProgressMonitor& monitor) {
  while (const std::optional<Message> message = channel_.receive()) {
    const auto begin = Clock::now();
    handle_message(*message, signature, scheduler, monitor);
    busy_seconds += std::chrono::duration<double>(Clock::now() - begin).count();
  }
  std::int64_t total_threads = get_thread_count();
  for (const auto& [rank, thread_count] : thread_counts_) total_threads += thread_count;
  // A second block for each thread hides the round trip, but near the end it would idle others.
  for (const std::int64_t depth : {1, 2}) {
    for (const auto& [rank, thread_count] : thread_counts_) {
      while (scheduler.get_assigned_count(rank) < depth * thread_count &&
             (depth == 1 || scheduler.get_unassigned_count() > total_threads)) {
        const std::optional<BlockId> block = scheduler.assign_block(rank);
        if (!block) return;
        channel_.send(make_message(rank, MessageType::block, *block));
      }
    }
  }
}

void Coordinator::handle_message(const Message& message, std::uint64_t signature,
                                 BlockScheduler& scheduler, ProgressMonitor& monitor) {
  const int rank = message.peer;
  if (message.bytes.empty()) {
    log_warning(std::format("rank {} has exited, and its blocks go to the other ranks", rank));
    thread_counts_.erase(rank);
    return scheduler.requeue_blocks(rank);
  }
  ByteReader in(message.bytes);
  const auto type = in.read<MessageType>();
  if (type == MessageType::hello) {
    // The rank keeps its blocks until it has retried those that may have crashed it.
    thread_counts_.erase(rank);
    return channel_.send({rank, study_config_});
  }
  const bool signature_matches = in.read<std::uint64_t>() == signature;
  if (type == MessageType::ready) {
    if (in.read<std::int64_t>() != attempt_id_) return;
    scheduler.requeue_blocks(rank);
    if (!signature_matches)
      return log_warning(
          std::format("rank {} is excluded, as its plugins or files differ from rank 0's", rank));
    thread_counts_[rank] = in.read<std::int64_t>();
  } else if (signature_matches) {
    const auto block = in.read<BlockId>();
    auto outcome = in.read<BlockOutcome>();
    if (outcome) monitor.completed_runs += static_cast<double>(outcome->run_count);
    scheduler.submit_outcome(block, std::move(outcome));
    scheduler.complete_block(rank, block);
    ++completed_block_counts[rank - 1];
  }
}

}  // namespace rlhost::framework
