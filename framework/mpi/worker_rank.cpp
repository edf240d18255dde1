#include "framework/mpi/worker_rank.hpp"

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "framework/base/services.hpp"
#include "framework/manifest/manifest.hpp"
#include "framework/mpi/protocol.hpp"
#include "framework/preparation/experiment_loader.hpp"
#include "framework/preparation/prepare.hpp"
#include "framework/preparation/provenance.hpp"
#include "framework/scheduling/crash_isolation.hpp"

namespace rlhost::framework {
namespace {

/// Gets blocks from the coordinator. It is exhausted when the next study's config arrives.
class RemoteBlockSource final : public BlockSource {
 public:
  struct StudyConfig {
    std::int64_t attempt_id;
    std::string name, directory, json;
  };

  explicit RemoteBlockSource(MessageChannel& channel) : channel_(channel) {
    send(make_message(0, MessageType::hello));
  }

  StudyConfig wait_for_config() {
    std::unique_lock lock(mutex_);
    arrived_.wait(lock, [&] { return config_.has_value(); });
    return std::exchange(config_, std::nullopt).value_or(StudyConfig());
  }

  std::optional<BlockId> take_block() override {
    std::unique_lock lock(mutex_);
    arrived_.wait(lock, [&] { return config_ || closed_ || !blocks_.empty(); });
    if (config_ || closed_) return std::nullopt;
    const BlockId block = blocks_.front();
    blocks_.pop_front();
    return block;
  }
  bool claim_block(BlockId /*block*/) override { return true; }
  void submit_outcome(BlockId block, BlockOutcome outcome) override {
    send(make_message(0, MessageType::outcome, signature, block, outcome));
  }
  void close() override {
    const std::lock_guard lock(mutex_);
    closed_ = true;
    arrived_.notify_all();
  }

  void send(Message message) {
    const std::lock_guard lock(mutex_);
    channel_.send(std::move(message));
  }

  std::uint64_t signature = 0;

 private:
  void receive_messages() {
    const std::lock_guard lock(mutex_);
    while (const std::optional<Message> message = channel_.receive()) {
      ByteReader in(message->bytes);
      if (in.read<MessageType>() == MessageType::block) {
        // A block that precedes the first config was sent to a worker that has since crashed.
        if (attempt_id_) blocks_.push_back(in.read<BlockId>());
      } else if (const auto id = in.read<std::int64_t>(); id != attempt_id_) {
        attempt_id_ = id;
        config_ = {id, in.read<std::string>(), in.read<std::string>(), in.read<std::string>()};
        blocks_.clear();
      }
      arrived_.notify_all();
    }
  }

  MessageChannel& channel_;
  std::mutex mutex_;
  std::condition_variable arrived_;
  std::optional<std::int64_t> attempt_id_;
  std::optional<StudyConfig> config_;
  std::deque<BlockId> blocks_;
  bool closed_ = false;
  std::jthread receiver_{[this](const std::stop_token& stop) {
    for (; !stop.stop_requested(); std::this_thread::sleep_for(MessageChannel::poll_period))
      receive_messages();
  }};
};

}  // namespace

void run_worker_rank(MessageChannel& channel, const Catalogue& catalogue,
                     const FailureHandling& handling) {
  RemoteBlockSource source(channel);
  for (;;) {
    const auto config = source.wait_for_config();
    Document manifest = parse_manifest(config.json, config.name);
    manifest.directory = config.directory;
    const auto experiment =
        prepare_experiment(load_experiment(manifest, catalogue, handling), handling);
    source.signature = compute_signature(experiment);
    ProgressMonitor monitor;
    retry_crashed_blocks(experiment.jobs, handling.crash_history, source, monitor, [] {});
    const std::int64_t thread_count = get_thread_count();
    source.send(
        make_message(0, MessageType::ready, source.signature, config.attempt_id, thread_count));
    evaluate_blocks(experiment.jobs, source, thread_count, monitor);
  }
}

}  // namespace rlhost::framework
