// Logging, the thread count and the memory limit, which the framework shares with plugins.
#pragma once

#include <string>

#include <rlhost/abi.h>

namespace rlhost::framework {

/// `memory_limit` is 80% of the usable memory, or RLHOST_MEMORY_LIMIT if that is less. Throws
/// InputError if that variable is not a size.
const rlhost_host& get_host_services();

/// A `count` of 0 selects all usable cores.
void set_thread_count(int count);
int get_thread_count();

/// The log goes to standard error. Levels are RLHOST_LOG_*, and log_errors_only.
inline constexpr int log_errors_only = RLHOST_LOG_WARNING + 1;
void set_log_level(int level);
void log_debug(const std::string& message);
void log_info(const std::string& message);
void log_warning(const std::string& message);
void log_error(const std::string& message);

}  // namespace rlhost::framework
