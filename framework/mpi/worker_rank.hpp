// The main loop of every rank but 0, which evaluates the blocks that the coordinator assigns.
#pragma once

#include "framework/experiment/failure.hpp"
#include "framework/mpi/message_channel.hpp"

namespace rlhost::framework {

/// Serves one study after another, until the supervisor ends the process.
[[noreturn]] void run_worker_rank(MessageChannel& channel, const Catalogue& catalogue,
                                  const FailureHandling& handling);

}  // namespace rlhost::framework
