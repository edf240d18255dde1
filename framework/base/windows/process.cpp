#include "framework/base/process.hpp"

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <format>
#include <future>

#include <fcntl.h>
#include <io.h>

#include "framework/base/windows/handle.hpp"

namespace rlhost::framework {
namespace {

/// The NTSTATUS values that rlhost uses as exit codes.
constexpr DWORD aborted_code = 0x40000015;  // STATUS_FATAL_APP_EXIT
constexpr DWORD killed_code = 0x40010004;   // DBG_TERMINATE_PROCESS

std::wstring to_utf16(const std::string& utf8) {
  const int size = static_cast<int>(utf8.size());
  std::wstring wide(utf8.size(), L'\0');
  wide.resize(MultiByteToWideChar(CP_UTF8, 0, utf8.data(), size, wide.data(), size));
  return wide;
}

/// Follows the C runtime's parsing rules: backslashes are doubled only before a quote.
std::string quote_argument(const std::string& word) {
  std::string quoted = "\"";
  std::size_t backslashes = 0;
  for (const char c : word) {
    if (c == '"') quoted.append(backslashes + 1, '\\');
    backslashes = c == '\\' ? backslashes + 1 : 0;
    quoted += c;
  }
  return quoted.append(backslashes, '\\') + '"';
}

/// Merges `variables` into this process's environment. Each entry is null-terminated.
std::wstring make_environment_block(const std::vector<std::string>& variables) {
  std::wstring block;
  for (const std::string& variable : variables) block += to_utf16(variable) + L'\0';
  const std::wstring overrides = L'\0' + block;
  const std::shared_ptr<wchar_t> inherited(GetEnvironmentStringsW(), FreeEnvironmentStringsW);
  for (const wchar_t* next = inherited.get(); *next != 0; next += std::wcslen(next) + 1) {
    const std::wstring variable = next;
    const std::wstring name = variable.substr(0, variable.find(L'=', 1) + 1);
    if (overrides.find(L'\0' + name) == std::wstring::npos) block += variable + L'\0';
  }
  return block;
}

/// Closing the job's handle, which also happens when this process exits, kills its processes.
Handle make_job() {
  Handle job(CreateJobObjectW(nullptr, nullptr));
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
  limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
  if (!SetInformationJobObject(job.get(), JobObjectExtendedLimitInformation, &limits,
                               sizeof limits))
    throw_system_error("cannot create a job object");
  return job;
}

/// Returns null if the stream is not open.
Handle make_inheritable(HANDLE stream) {
  HANDLE copy = nullptr;
  if (stream != INVALID_HANDLE_VALUE) {
    DuplicateHandle(GetCurrentProcess(), stream, GetCurrentProcess(), &copy, 0, TRUE,
                    DUPLICATE_SAME_ACCESS);
  }
  return Handle(copy);
}

/// Creates the child inside `job`. `output` is null, or receives its standard output and error.
Handle spawn(const std::filesystem::path& program, const std::string& command_line,
             std::wstring environment, HANDLE job, HANDLE output) {
  // The lock prevents a concurrently created child from inheriting this child's pipe.
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  const Handle in = make_inheritable(GetStdHandle(STD_INPUT_HANDLE));
  const Handle out = make_inheritable(output != nullptr ? output : GetStdHandle(STD_OUTPUT_HANDLE));
  const Handle error =
      make_inheritable(output != nullptr ? output : GetStdHandle(STD_ERROR_HANDLE));

  SIZE_T size = 0;
  InitializeProcThreadAttributeList(nullptr, 1, 0, &size);
  std::vector<char> buffer(size);
  auto* attributes = reinterpret_cast<LPPROC_THREAD_ATTRIBUTE_LIST>(buffer.data());
  constexpr DWORD_PTR job_list = 0x2000d;  // PROC_THREAD_ATTRIBUTE_JOB_LIST, which MinGW lacks.
  if (!InitializeProcThreadAttributeList(attributes, 1, 0, &size) ||
      !UpdateProcThreadAttribute(attributes, 0, job_list, &job, sizeof job, nullptr, nullptr))
    throw_system_error("cannot start " + program.string());
  const std::shared_ptr<void> cleanup(attributes, DeleteProcThreadAttributeList);

  STARTUPINFOEXW startup{{}, attributes};
  startup.StartupInfo.cb = sizeof startup;
  startup.StartupInfo.dwFlags = STARTF_USESTDHANDLES;
  startup.StartupInfo.hStdInput = in.get();
  startup.StartupInfo.hStdOutput = out.get();
  startup.StartupInfo.hStdError = error.get();
  PROCESS_INFORMATION child{};
  if (!CreateProcessW(program.c_str(), to_utf16(command_line).data(), nullptr, nullptr, TRUE,
                      EXTENDED_STARTUPINFO_PRESENT | CREATE_UNICODE_ENVIRONMENT, environment.data(),
                      nullptr, &startup.StartupInfo, &child))
    throw_system_error("cannot start " + program.string());
  CloseHandle(child.hThread);
  return Handle(child.hProcess);
}

std::string read_to_end(Handle pipe) {
  std::string output;
  std::array<char, 1 << 16> buffer;
  for (DWORD count = 0; ReadFile(pipe.get(), buffer.data(), buffer.size(), &count, nullptr);) {
    if (output.size() < Process::max_output_bytes) output.append(buffer.data(), count);
  }
  return output;
}

/// Returns an empty string for a normal exit.
std::string describe_exit_code(DWORD code) {
  switch (code) {
    case aborted_code:
      return "aborted";
    case killed_code:
      return "was killed";
    case CONTROL_C_EXIT:
      return "was interrupted";
    case EXCEPTION_ACCESS_VIOLATION:
      return "crashed (access violation)";
    case EXCEPTION_STACK_OVERFLOW:
      return "crashed (stack overflow)";
    case EXCEPTION_ILLEGAL_INSTRUCTION:
      return "crashed (illegal instruction)";
    case EXCEPTION_INT_DIVIDE_BY_ZERO:
      return "crashed (division by zero)";
    default:
      const bool is_system_error = code >> 28 == 0x8 || code >> 28 == 0xc;
      return is_system_error ? std::format("crashed (exception {:#x})", code) : "";
  }
}

/// Terminates without running exit handlers or showing a dialog.
[[noreturn]] void terminate_process(DWORD code) {
  TerminateProcess(GetCurrentProcess(), code);
  std::_Exit(1);
}

void prepare_console() {
  // The code page is restored at exit, because the console outlives this process.
  static const UINT original_code_page = GetConsoleOutputCP();
  SetConsoleOutputCP(CP_UTF8);
  std::atexit([] { SetConsoleOutputCP(original_code_page); });
  for (const DWORD stream : {STD_OUTPUT_HANDLE, STD_ERROR_HANDLE}) {
    if (DWORD mode = 0; GetConsoleMode(GetStdHandle(stream), &mode))
      SetConsoleMode(GetStdHandle(stream), mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
  }
}

std::atomic<int>* interrupt_flag = nullptr;

BOOL WINAPI handle_console_event(DWORD event) {
  *interrupt_flag = SIGINT;
  // When the console closes, the process is terminated as soon as this returns.
  if (event != CTRL_C_EVENT && event != CTRL_BREAK_EVENT) Sleep(INFINITE);
  return TRUE;
}

void* map_view(HANDLE mapping) {
  void* data = mapping == nullptr ? nullptr : MapViewOfFile(mapping, FILE_MAP_WRITE, 0, 0, 0);
  if (data == nullptr) throw_system_error("cannot open shared memory");
  return data;
}

}  // namespace

struct Process::State {
  Handle job = make_job();
  Handle child;
  std::shared_future<std::string> output;

  ExitInfo wait_for_exit() const {
    WaitForSingleObject(child.get(), INFINITE);
    DWORD code = 0;
    GetExitCodeProcess(child.get(), &code);
    // Grandchildren may keep the pipe open.
    TerminateJobObject(job.get(), killed_code);
    ExitInfo exit_info{std::nullopt, describe_exit_code(code), false,
                       output.valid() ? output.get() : ""};
    if (exit_info.cause.empty()) {
      exit_info.status = static_cast<int>(code);
      exit_info.cause = "exited with status " + std::to_string(*exit_info.status);
    }
    return exit_info;
  }
};

Process::Process(const std::filesystem::path& program, const std::vector<std::string>& arguments,
                 OutputMode output, const std::vector<std::string>& variables)
    : state_(std::make_unique<State>()) {
  std::string command_line = quote_argument(program.string());
  for (const std::string& argument : arguments) command_line += ' ' + quote_argument(argument);
  HANDLE read_end = nullptr;
  HANDLE write_end = nullptr;
  if (output == OutputMode::captured && !CreatePipe(&read_end, &write_end, nullptr, 0))
    throw_system_error("cannot create a pipe");
  Handle reader(read_end);
  const Handle writer(write_end);
  state_->child =
      spawn(program, command_line, make_environment_block(variables), state_->job.get(), write_end);
  if (reader) state_->output = std::async(std::launch::async, read_to_end, std::move(reader));
}

Process::~Process() { kill(); }

std::optional<Process::ExitInfo> Process::wait(std::chrono::microseconds timeout) {
  const auto milliseconds = std::clamp<std::int64_t>(
      std::chrono::ceil<std::chrono::milliseconds>(timeout).count(), 0, INFINITE - 1);
  if (WaitForSingleObject(state_->child.get(), milliseconds) == WAIT_TIMEOUT) return std::nullopt;
  return state_->wait_for_exit();
}

Process::ExitInfo Process::kill() {
  TerminateJobObject(state_->job.get(), killed_code);
  return state_->wait_for_exit();
}

// The handles are never closed, so the name remains valid until the processes exit.
SharedMemory make_shared_memory(std::size_t bytes) {
  static std::atomic<int> mapping_count = 0;
  const std::string name = std::format("rlhost-{}-{}", get_process_id(), mapping_count++);
  return {map_view(CreateFileMappingA(INVALID_HANDLE_VALUE, nullptr, PAGE_READWRITE, bytes >> 32,
                                      static_cast<DWORD>(bytes), name.c_str())),
          name};
}

void* open_shared_memory(const std::string& name) {
  return map_view(OpenFileMappingA(FILE_MAP_WRITE, FALSE, name.c_str()));
}

void install_interrupt_handler(std::atomic<int>& flag) {
  interrupt_flag = &flag;
  SetConsoleCtrlHandler(handle_console_event, TRUE);
}

void exit_with_signal(int /*signal_number*/) { terminate_process(CONTROL_C_EXIT); }

void initialize_process() {
  // A crash, or a library that cannot be loaded, must not wait for someone to close a dialog.
  SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX);
  SetUnhandledExceptionFilter([](EXCEPTION_POINTERS* crash) -> LONG {
    terminate_process(crash->ExceptionRecord->ExceptionCode);
  });
  std::signal(SIGABRT, [](int) { terminate_process(aborted_code); });
  for (std::FILE* stream : {stdout, stderr}) _setmode(_fileno(stream), _O_BINARY);
  prepare_console();
}

std::int64_t get_process_id() { return GetCurrentProcessId(); }

std::string quote_for_shell(const std::string& word) {
  const auto is_safe = [](unsigned char c) {
    return std::isalnum(c) || std::strchr("_-+./\\:", c);
  };
  return !word.empty() && std::ranges::all_of(word, is_safe) ? word : quote_argument(word);
}

}  // namespace rlhost::framework
