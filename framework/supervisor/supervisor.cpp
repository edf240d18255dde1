#include "framework/supervisor/supervisor.hpp"

#include <cstdio>
#include <format>

#include <rlhost/error.hpp>

#include "framework/base/platform.hpp"
#include "framework/base/process.hpp"
#include "framework/base/services.hpp"
#include "framework/mpi/relay.hpp"
#include "framework/supervisor/watchdog.hpp"
#include "framework/worker_state/shared_state.hpp"

namespace rlhost::framework {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view worker_option = "--worker=";

/// A worker that crashed or was killed cannot erase its own progress line.
void erase_progress_line() {
  if (is_stderr_terminal()) std::fputs("\r\033[K", stderr);
}

class Supervisor {
 public:
  Supervisor(std::vector<std::string> arguments, const SupervisorOptions& options)
      : arguments_(std::move(arguments)), timeout_(options.timeout) {
    arguments_.insert(arguments_.begin(), text(worker_option, memory_.name));
    set_shared_state(state_);
    if (options.uses_mpi) relay_ = Relay::join(state_);
    install_interrupt_handler(state_.interrupt_signal);
  }

  int run() {
    std::optional<int> status;
    while (!status) status = run_worker();
    return relay_ ? relay_->finish(*status) : *status;
  }

 private:
  /// Returns the command's exit status, or nullopt if the worker must be restarted.
  std::optional<int> run_worker() {
    for (ThreadActivity& thread : state_.threads.items()) {
      thread.call_tag = 0;
      thread.work = {};
    }
    state_.threads.count = 0;
    state_.checkpoint_pending = state_.finished = false;
    if (relay_) relay_->reset_channel();

    Process worker(get_executable_path(), arguments_, Process::OutputMode::inherited,
                   {"RLHOST_IN_PROCESS=1"});
    Watchdog watchdog(timeout_, Watchdog::Clock::now());
    for (;;) {
      const std::optional<Process::ExitInfo> exit_info =
          worker.wait(relay_ ? MessageChannel::poll_period : 20ms);
      if (exit_info && exit_info->status && state_.finished) return exit_info->status;
      if (state_.interrupt_signal != 0 && (exit_info || !state_.checkpoint_pending))
        exit_on_interrupt(worker);
      if (exit_info && exit_info->broken_pipe) return 1;
      if (exit_info) return record_crash(exit_info->cause, nullptr);
      if (relay_ && !relay_->forward_messages()) return 0;
      if (const auto timeout = watchdog.poll(state_.threads.items(), Watchdog::Clock::now())) {
        worker.kill();
        return record_crash(std::format("hung for {} s", timeout->seconds), timeout->thread);
      }
    }
  }

  [[noreturn]] void exit_on_interrupt(Process& worker) const {
    worker.kill();
    erase_progress_line();
    if (const std::string hint = state_.resume_hint.str(); !hint.empty())
      log_warning("interrupted; " + hint);
    exit_with_signal(state_.interrupt_signal);
  }

  /// Records a crash for each thread that may have caused it, or only for `hung_thread` if set.
  std::optional<int> record_crash(const std::string& cause, const ThreadActivity* hung_thread) {
    erase_progress_line();
    std::vector<const ThreadActivity*> candidate_threads;
    ActiveCallTag last_call = 0;
    for (const ThreadActivity& thread : state_.threads.items()) {
      if (hung_thread != nullptr && &thread != hung_thread) continue;
      if (get_call_kind(thread.call_tag) != CallKind::none) last_call = thread.call_tag;
      if (thread.work.stage != WorkStage::none || get_call_kind(thread.call_tag) == CallKind::load)
        candidate_threads.push_back(&thread);
    }
    if (candidate_threads.empty() || state_.crashes.is_full()) {
      log_error(format_crash_message(last_call, cause) +
                "; set RLHOST_IN_PROCESS=1 to debug the command in a single process");
      return 1;
    }
    for (const ThreadActivity* thread : candidate_threads) {
      CrashRecord& record = state_.crashes.add();
      const bool is_only_candidate = candidate_threads.size() == 1;
      record = {
          thread->work, thread->call_tag & ~observed_bit, is_only_candidate, crash_count_, {}};
      record.cause.assign(cause);
    }
    ++crash_count_;
    if (const WorkStage stage = candidate_threads[0]->work.stage;
        stage == WorkStage::runs || (stage == WorkStage::grade_run && candidate_threads.size() > 1))
      log_warning(
          std::format("the worker process {}; replaying its runs to find the cause", cause));
    return std::nullopt;
  }

  std::vector<std::string> arguments_;
  std::optional<double> timeout_;
  SharedMemory memory_ = make_shared_memory(sizeof(SharedWorkerState));
  SharedWorkerState& state_ = *static_cast<SharedWorkerState*>(memory_.data);
  std::optional<Relay> relay_;
  std::int64_t crash_count_ = 0;
};

}  // namespace

void join_supervisor(std::vector<std::string>& arguments) {
  initialize_process();
  if (arguments.empty() || !arguments[0].starts_with(worker_option)) return;
  set_shared_state(*static_cast<SharedWorkerState*>(
      open_shared_memory(arguments[0].substr(worker_option.size()))));
  arguments.erase(arguments.begin());
  install_interrupt_handler(get_shared_state()->interrupt_signal);
}

bool needs_supervisor() {
  const std::string setting = get_environment_variable("RLHOST_IN_PROCESS");
  return setting.empty() || setting.starts_with('0');
}

int supervise(const std::vector<std::string>& arguments, const SupervisorOptions& options) {
  return Supervisor(arguments, options).run();
}

void mark_worker_finished() {
  if (get_shared_state() != nullptr) get_shared_state()->finished = true;
}

}  // namespace rlhost::framework
