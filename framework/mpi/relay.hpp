// Forwards messages between a worker and other ranks. The supervisor is the MPI process, because
// MPI aborts the whole job if a rank crashes. An empty message means that its sender has finished.
#pragma once

#include <memory>
#include <optional>

#include "framework/mpi/message_channel.hpp"

namespace rlhost::framework {

class Relay {
 public:
  /// Returns nullopt if RLHOST_MPI is 0, or if no MPI launcher started this process as one of
  /// several. Otherwise stores the rank, the rank count and the core count in `state`.
  static std::optional<Relay> join(SharedWorkerState& state);

  /// Discards the partial messages of the previous worker.
  void reset_channel();
  /// Returns false once rank 0 has ended the job.
  bool forward_messages();
  /// Waits for the other ranks. Maps the command's exit status to this rank's.
  int finish(int status);

 private:
  Relay(SharedWorkerState& state, Communicator* communicator)
      : state_(&state), communicator_(communicator), channel_(state.from_worker, state.to_worker) {}

  SharedWorkerState* state_;
  std::unique_ptr<Communicator> communicator_;
  MessageChannel channel_;
  bool is_job_finished_ = false;
};

}  // namespace rlhost::framework
