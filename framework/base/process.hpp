// Child processes, shared memory and interrupt signals.
#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace rlhost::framework {

/// A child process, which is killed when this object is destroyed or the creating thread exits.
class Process {
 public:
  struct ExitInfo {
    std::optional<int> status;  ///< Empty if the process crashed or was killed.
    std::string cause;          ///< "exited with status 3", or "crashed (segmentation fault)".
    bool broken_pipe = false;   ///< Whether SIGPIPE terminated the process.
    std::string output;         ///< Standard output and error together, if they were captured.
  };
  enum class OutputMode { inherited, captured };
  /// Captured output beyond about this many bytes is dropped.
  static constexpr std::size_t max_output_bytes = 16 << 20;

  /// `variables` are NAME=VALUE, and add to this process's environment. Throws std::system_error.
  Process(const std::filesystem::path& program, const std::vector<std::string>& arguments,
          OutputMode output = OutputMode::inherited,
          const std::vector<std::string>& variables = {});
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  /// Returns nullopt if the process is still running after `timeout`.
  std::optional<ExitInfo> wait(std::chrono::microseconds timeout);
  /// Kills the process if it is still running.
  ExitInfo kill();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Zero-initialised memory that a child can open by name. It exists while any process maps it.
struct SharedMemory {
  void* data;
  std::string name;
};
SharedMemory make_shared_memory(std::size_t bytes);
void* open_shared_memory(const std::string& name);

/// Makes Ctrl-C and termination requests only store a nonzero signal number in `flag`.
void install_interrupt_handler(std::atomic<int>& flag);
/// Terminates this process with the signal's default action.
[[noreturn]] void exit_with_signal(int signal_number);

/// Call at the start of main. On Linux, exceeding the file size limit then fails the write instead
/// of raising SIGXFSZ. On Windows, output is UTF-8 with LF, and a crash opens no dialog.
void initialize_process();

std::int64_t get_process_id();

/// Quotes `word` for the platform's shell, if necessary.
std::string quote_for_shell(const std::string& word);

}  // namespace rlhost::framework
