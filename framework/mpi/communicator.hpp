// Communication between MPI ranks. The implementation is a dynamically loaded module, so that
// rlhost neither requires nor loads MPI outside an MPI job.
#pragma once

#include <optional>
#include <string>

namespace rlhost::framework {

struct Message {
  int peer;  ///< The destination or source rank.
  std::string bytes;
};

/// Messages from one rank to another arrive in order.
class Communicator {
 public:
  virtual ~Communicator() = default;

  /// Both calls are non-blocking. Pending sends progress only during calls to receive.
  virtual void send(Message message) = 0;
  virtual std::optional<Message> receive() = 0;
  /// Blocks until every rank has called it, and discards the messages that arrive until then.
  virtual void finish() = 0;

  int rank = 0, rank_count = 0;
  int local_rank_count = 0;  ///< The number of ranks on this machine.
};

/// The module's entry point. The caller owns the result.
using CreateCommunicator = Communicator*();
inline constexpr const char* create_communicator_symbol = "rlhost_create_communicator";

}  // namespace rlhost::framework
