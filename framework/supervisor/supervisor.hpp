// A command runs in a worker process, under a supervisor that calls no plugin. If the worker
// crashes or hangs, the supervisor records the activity of each thread and restarts the command.
// The new worker resumes from the checkpoint and avoids the calls that crashed.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace rlhost::framework {

struct SupervisorOptions {
  /// The timeout of every plugin call in seconds, or 0 for none. If it is unset, long-running calls
  /// such as planning have no timeout, and the others have the watchdog's default.
  std::optional<double> timeout;
  /// Whether to join the other ranks, if an MPI launcher started this process.
  bool uses_mpi = false;
};

/// Call first in main. If a supervisor started this process, attaches to its shared state and
/// removes the --worker argument.
void join_supervisor(std::vector<std::string>& arguments);

/// False in a worker and its children, and if RLHOST_IN_PROCESS is set.
bool needs_supervisor();

/// Runs this program with the arguments, and returns its exit status.
int supervise(const std::vector<std::string>& arguments, const SupervisorOptions& options);

/// Tells the supervisor that the following exit is intentional.
void mark_worker_finished();

}  // namespace rlhost::framework
