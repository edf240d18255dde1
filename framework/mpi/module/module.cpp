// The MPI implementation of Communicator. MPI's default error handler aborts the job.
#include <chrono>
#include <list>
#include <map>
#include <thread>
#include <utility>
#include <vector>

#include <mpi.h>

#include "framework/mpi/communicator.hpp"

namespace rlhost::framework {
namespace {

class MpiCommunicator final : public Communicator {
 public:
  MpiCommunicator() {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &rank_count);
    MPI_Comm machine{};
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    MPI_Comm_size(machine, &local_rank_count);
    MPI_Comm_free(&machine);
  }

  void send(Message message) override {
    PendingSend& pending = pending_sends_.emplace_back(PendingSend{std::move(message.bytes), {}});
    std::string_view rest = pending.bytes;
    do {
      const std::string_view chunk = rest.substr(0, chunk_bytes);
      rest.remove_prefix(chunk.size());
      MPI_Isend(chunk.data(), static_cast<int>(chunk.size()), MPI_BYTE, message.peer,
                rest.empty() ? last_chunk_tag : chunk_tag, MPI_COMM_WORLD,
                &pending.requests.emplace_back());
    } while (!rest.empty());
  }

  std::optional<Message> receive() override {
    pending_sends_.remove_if([](PendingSend& pending) {
      int done = 0;
      MPI_Testall(static_cast<int>(pending.requests.size()), pending.requests.data(), &done,
                  MPI_STATUSES_IGNORE);
      return done != 0;
    });
    for (MPI_Status status; probe(status);) {
      int size = 0;
      MPI_Get_count(&status, MPI_BYTE, &size);
      std::string& bytes = partial_messages_[status.MPI_SOURCE];
      bytes.resize(bytes.size() + size);
      MPI_Recv(bytes.data() + bytes.size() - size, size, MPI_BYTE, status.MPI_SOURCE,
               status.MPI_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      if (status.MPI_TAG == last_chunk_tag)
        return Message{status.MPI_SOURCE, std::exchange(bytes, {})};
    }
    return std::nullopt;
  }

  void finish() override {
    const auto drain = [&] {
      if (!receive()) std::this_thread::sleep_for(std::chrono::microseconds(200));
    };
    while (!pending_sends_.empty()) drain();
    MPI_Request barrier{};
    MPI_Ibarrier(MPI_COMM_WORLD, &barrier);
    for (int done = 0; MPI_Test(&barrier, &done, MPI_STATUS_IGNORE), done == 0;) drain();
    MPI_Finalize();
  }

 private:
  // Messages are split into chunks, because an MPI count is an int.
  static constexpr std::size_t chunk_bytes = 1 << 20;
  static constexpr int last_chunk_tag = 0, chunk_tag = 1;

  struct PendingSend {
    std::string bytes;
    std::vector<MPI_Request> requests;
  };

  /// Open MPI makes progress only after matching, so a single probe can miss a message.
  static bool probe(MPI_Status& status) {
    int found = 0;
    for (int attempt = 0; attempt < 2 && found == 0; ++attempt)
      MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &found, &status);
    return found != 0;
  }

  std::list<PendingSend> pending_sends_;
  std::map<int, std::string> partial_messages_;
};

}  // namespace
}  // namespace rlhost::framework

extern "C" rlhost::framework::Communicator* rlhost_create_communicator() {
  return new rlhost::framework::MpiCommunicator;
}
