#include "framework/base/platform.hpp"

#include <bit>

#include <boost/dll/runtime_symbol_info.hpp>

#include "framework/base/windows/handle.hpp"

// After windows.h, which it needs.
#include <psapi.h>

namespace rlhost::framework {
namespace {

/// _isatty is unsuitable, because it is also true for the null device.
bool is_console(DWORD stream) {
  DWORD mode = 0;
  return GetConsoleMode(GetStdHandle(stream), &mode) != 0;
}

}  // namespace

std::int64_t get_usable_memory() {
  MEMORYSTATUSEX status{};
  status.dwLength = sizeof status;
  if (!GlobalMemoryStatusEx(&status)) throw_system_error("cannot query the physical memory size");
  return static_cast<std::int64_t>(status.ullTotalPhys);
}

std::int64_t get_resident_memory() {
  PROCESS_MEMORY_COUNTERS counters{};
  K32GetProcessMemoryInfo(GetCurrentProcess(), &counters, sizeof counters);
  return static_cast<std::int64_t>(counters.WorkingSetSize);
}

int get_usable_core_count() {
  DWORD_PTR allowed = 0;
  DWORD_PTR all = 0;
  GetProcessAffinityMask(GetCurrentProcess(), &allowed, &all);
  // A mask covers one group of up to 64 cores.
  return allowed != all ? std::popcount(allowed)
                        : static_cast<int>(GetActiveProcessorCount(ALL_PROCESSOR_GROUPS));
}

void retain_freed_memory() {}

bool is_stdin_terminal() { return is_console(STD_INPUT_HANDLE); }
bool is_stdout_terminal() { return is_console(STD_OUTPUT_HANDLE); }
bool is_stderr_terminal() { return is_console(STD_ERROR_HANDLE); }

std::filesystem::path get_install_prefix() {
  return boost::dll::this_line_location().parent_path().parent_path();
}

FileLock try_lock(const std::filesystem::path& file) {
  // A file that is opened without sharing cannot be opened again.
  HANDLE handle = CreateFileW(file.c_str(), GENERIC_WRITE, 0, nullptr, OPEN_ALWAYS,
                              FILE_FLAG_DELETE_ON_CLOSE, nullptr);
  if (handle != INVALID_HANDLE_VALUE) return Handle(handle);
  if (GetLastError() != ERROR_SHARING_VIOLATION)
    throw_system_error("cannot write " + file.string());
  return nullptr;
}

}  // namespace rlhost::framework
