#include "framework/base/process.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <csignal>
#include <cstring>
#include <future>
#include <system_error>

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/shm.h>
#include <sys/wait.h>
#include <unistd.h>

#include "framework/base/error.hpp"

namespace rlhost::framework {
namespace {

[[noreturn]] void throw_system_error(const std::string& action) {
  throw std::system_error(errno, std::generic_category(), action);
}

void append_pointers(std::vector<char*>& pointers, const std::vector<std::string>& strings) {
  for (const std::string& string : strings) pointers.push_back(const_cast<char*>(string.c_str()));
}

/// `output` is a descriptor for the child's standard output and error, or -1.
pid_t spawn(char* const* arguments, char* const* environment, int output) {
  const pid_t parent = getpid();
  // posix_spawn cannot set PR_SET_PDEATHSIG, and some MPI transports forbid fork.
  const pid_t child = vfork();  // NOLINT(bugprone-unsafe-functions)
  if (child != 0) return child;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (output >= 0) {
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
  }
  if (getppid() == parent) execve(arguments[0], arguments, environment);
  _exit(127);
}

/// The child is not reaped, so its pid cannot be reused and remains safe to signal.
bool has_exited(pid_t child, int options, siginfo_t& info) {
  info.si_pid = 0;
  while (waitid(P_PID, child, &info, WEXITED | WNOWAIT | options) != 0) {
    if (errno != EINTR) throw_system_error("cannot wait for a process");
  }
  return info.si_pid != 0;
}

std::string read_to_end(int pipe, pid_t child) {
  std::string output;
  std::array<char, 1 << 16> buffer;
  pollfd readable{pipe, POLLIN, 0};
  for (siginfo_t info;;) {
    // Grandchildren may keep the pipe open, so end of file is not sufficient.
    const bool exited = has_exited(child, WNOHANG, info);
    if (poll(&readable, 1, exited ? 0 : 100) <= 0) {
      if (exited) break;
      continue;
    }
    const ssize_t count = read(pipe, buffer.data(), buffer.size());
    if (count <= 0) break;
    if (output.size() < Process::max_output_bytes) output.append(buffer.data(), count);
  }
  close(pipe);
  return output;
}

Process::ExitInfo wait_for_exit(pid_t child, int pipe) {
  Process::ExitInfo exit_info;
  if (pipe >= 0) exit_info.output = read_to_end(pipe, child);
  siginfo_t info;
  has_exited(child, 0, info);
  const int code = info.si_status;
  if (info.si_code == CLD_EXITED) {
    exit_info.status = code;
    exit_info.cause = "exited with status " + std::to_string(code);
  } else {
    exit_info.broken_pipe = code == SIGPIPE;
    exit_info.cause = code == SIGABRT   ? "aborted"
                      : code == SIGKILL ? "was killed, perhaps for lack of memory"
                                        : "crashed (" + to_lower_case(strsignal(code)) + ")";
  }
  return exit_info;
}

std::atomic<int>* interrupt_flag = nullptr;

}  // namespace

struct Process::State {
  pid_t child;
  std::shared_future<ExitInfo> exit_info;
};

Process::Process(const std::filesystem::path& program, const std::vector<std::string>& arguments,
                 OutputMode output, const std::vector<std::string>& variables) {
  if (access(program.c_str(), X_OK) != 0) throw_system_error("cannot start " + program.string());
  std::vector<char*> argv{const_cast<char*>(program.c_str())};
  append_pointers(argv, arguments);
  argv.push_back(nullptr);
  // The first of two variables with the same name takes precedence.
  std::vector<char*> environment;
  append_pointers(environment, variables);
  for (char** variable = environ; *variable != nullptr; ++variable)
    environment.push_back(*variable);
  environment.push_back(nullptr);

  std::array<int, 2> pipe{-1, -1};
  if (output == OutputMode::captured && pipe2(pipe.data(), O_CLOEXEC) != 0)
    throw_system_error("cannot create a pipe");
  // If SIGCHLD was inherited as ignored, children would be reaped before waitid sees them.
  struct sigaction child_action{};
  if (sigaction(SIGCHLD, nullptr, &child_action) == 0 && child_action.sa_handler == SIG_IGN)
    std::signal(SIGCHLD, SIG_DFL);
  const pid_t child = spawn(argv.data(), environment.data(), pipe[1]);
  if (child < 0) throw_system_error("cannot start " + program.string());
  if (pipe[1] >= 0) close(pipe[1]);
  state_ =
      std::make_unique<State>(child, std::async(std::launch::async, wait_for_exit, child, pipe[0]));
}

Process::~Process() {
  ::kill(state_->child, SIGKILL);
  state_->exit_info.wait();
  waitpid(state_->child, nullptr, 0);
}

std::optional<Process::ExitInfo> Process::wait(std::chrono::microseconds timeout) {
  if (state_->exit_info.wait_for(timeout) == std::future_status::timeout) return std::nullopt;
  return state_->exit_info.get();
}

Process::ExitInfo Process::kill() {
  ::kill(state_->child, SIGKILL);
  return state_->exit_info.get();
}

// System V memory is not file-backed, so neither a full disk nor RLIMIT_FSIZE affects it.
SharedMemory make_shared_memory(std::size_t bytes) {
  const int id = shmget(IPC_PRIVATE, bytes, IPC_CREAT | SHM_NORESERVE | 0600);
  if (id < 0) throw_system_error("cannot create shared memory");
  // Linux allows attaching a removed segment while any process has it attached.
  const std::shared_ptr<void> cleanup(nullptr, [id](void*) { shmctl(id, IPC_RMID, nullptr); });
  return {open_shared_memory(std::to_string(id)), std::to_string(id)};
}

void* open_shared_memory(const std::string& name) {
  void* data = shmat(std::stoi(name), nullptr, 0);
  if (reinterpret_cast<std::intptr_t>(data) == -1) throw_system_error("cannot open shared memory");
  return data;
}

void install_interrupt_handler(std::atomic<int>& flag) {
  interrupt_flag = &flag;
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    // A signal that was ignored, as under nohup, stays ignored.
    if (std::signal(signal, [](int caught) { *interrupt_flag = caught; }) == SIG_IGN)
      std::signal(signal, SIG_IGN);
  }
}

void exit_with_signal(int signal_number) {
  std::signal(signal_number, SIG_DFL);
  std::raise(signal_number);
  _exit(128 + signal_number);
}

void initialize_process() { std::signal(SIGXFSZ, SIG_IGN); }

std::int64_t get_process_id() { return getpid(); }

std::string quote_for_shell(const std::string& word) {
  const auto is_safe = [](unsigned char c) {
    return std::isalnum(c) || std::strchr("_-+=.,/:@", c);
  };
  if (!word.empty() && std::ranges::all_of(word, is_safe)) return word;
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? std::string(R"('\'')") : std::string(1, c);
  return quoted + "'";
}

}  // namespace rlhost::framework
