#include "process_pool.hpp"

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <format>
#include <map>
#include <memory>
#include <system_error>
#include <thread>

#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

namespace planner_tests::structured {
namespace {

[[noreturn]] void throw_system_error(const char* function) {
  throw std::system_error(errno, std::generic_category(), function);
}

std::shared_ptr<CaseResult> allocate_shared_result() {
  void* memory =
      mmap(nullptr, sizeof(CaseResult), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw_system_error("mmap");
  return {new (memory) CaseResult, [](CaseResult* result) { munmap(result, sizeof *result); }};
}

struct Child {
  Case test_case;
  std::shared_ptr<CaseResult> result = allocate_shared_result();
};

pid_t start_child(const PlannerLibrary& library, const RunOptions& options, const Child& child) {
  std::fflush(stdout);
  const pid_t pid = fork();
  if (pid < 0) throw_system_error("fork");
  if (pid > 0) return pid;
  // CPU time, so that a loaded machine causes no timeout. SIGPROF terminates the process.
  const itimerval timer{{0, 0}, {options.timeout_seconds, 0}};
  setitimer(ITIMER_PROF, &timer, nullptr);
  run_case(library, child.test_case, options.is_verbose, *child.result);
  _exit(0);
}

std::string format_wait_status(int status) {
  if (!WIFSIGNALED(status)) return std::format("CRASH (exit code {})", WEXITSTATUS(status));
  if (WTERMSIG(status) == SIGPROF) return "TIMEOUT";
  return std::format("CRASH (signal {})", WTERMSIG(status));
}

void wait_for_child(std::map<pid_t, Child>& children, Summary& summary) {
  int status = 0;
  const pid_t pid = wait(&status);
  if (pid < 0) throw_system_error("wait");
  const Child& child = children.at(pid);
  if (status != 0) {
    ++child.result->error_count;
    print_line(std::format("{} {}: {}", format_wait_status(status), format_case(child.test_case),
                           child.result->current_step.data()));
  }
  summary.add_case(child.test_case, *child.result);
  children.erase(pid);
}

}  // namespace

Summary run_cases(const PlannerLibrary& library, const RunOptions& options) {
  const std::size_t process_count = options.process_count > 0
                                        ? options.process_count
                                        : std::max(std::thread::hardware_concurrency(), 1U);
  Summary summary;
  std::map<pid_t, Child> children;
  for (std::int64_t offset = 0; offset < options.case_count; ++offset) {
    const std::int64_t index = options.first_index + offset;
    if (!options.family.empty() && options.family != get_family_name(index)) continue;
    if (children.size() == process_count) wait_for_child(children, summary);
    const Child child{make_case(index)};
    children.emplace(start_child(library, options, child), child);
  }
  while (!children.empty()) wait_for_child(children, summary);
  return summary;
}

}  // namespace planner_tests::structured
