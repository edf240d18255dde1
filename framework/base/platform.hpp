// This header and process.hpp declare all OS-dependent code, which is in posix/ and windows/.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace rlhost::framework {

#ifdef _WIN32
inline constexpr const char* library_suffix = ".dll";
inline constexpr char path_list_separator = ';';
#else
inline constexpr const char* library_suffix = ".so";
inline constexpr char path_list_separator = ':';
#endif

/// Returns the physical memory in bytes, or the container's limit if that is lower.
std::int64_t get_usable_memory();

/// Returns the resident set size in bytes.
std::int64_t get_resident_memory();

/// Returns the number of cores in this process's affinity mask.
int get_usable_core_count();

/// Stops the allocator from unmapping freed buffers, which each block would fault in again.
void retain_freed_memory();

bool is_stdin_terminal();
bool is_stdout_terminal();
bool is_stderr_terminal();

std::filesystem::path get_executable_path();

/// Returns the parent of the directory that contains this executable or shared module.
std::filesystem::path get_install_prefix();

/// Returns an empty string if the variable is unset.
std::string get_environment_variable(const char* name);

/// Splits an environment variable that has the syntax of PATH.
std::vector<std::filesystem::path> get_path_list(const char* variable);

/// Loads a library permanently, and returns the address of `symbol`, or null if it is undefined.
/// Throws std::runtime_error with the loader's message.
void* load_symbol(const std::filesystem::path& library, const char* symbol);

/// Destroying the last copy releases the lock and removes the file. Exiting also releases it.
using FileLock = std::shared_ptr<void>;
/// Creates and locks the file. Returns null if another process has it; throws std::system_error.
FileLock try_lock(const std::filesystem::path& file);

/// A read-only memory mapping of a file. Copies share the mapping.
class MappedFile {
 public:
  /// Throws InputError if the file cannot be read.
  explicit MappedFile(const std::filesystem::path& file);
  [[nodiscard]] std::string_view text() const { return text_; }

 private:
  std::shared_ptr<void> mapping_;
  std::string_view text_;
};

}  // namespace rlhost::framework
