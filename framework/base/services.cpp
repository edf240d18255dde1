#include "framework/base/services.hpp"

#include <algorithm>
#include <atomic>
#include <charconv>
#include <cmath>

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_color_sinks.h>

#include "framework/base/error.hpp"
#include "framework/base/interrupt.hpp"
#include "framework/base/platform.hpp"
#include "framework/base/thread_pool.hpp"

namespace rlhost::framework {
namespace {

std::atomic<int> thread_count = 0;

/// Parses a size such as "500MB", "1.5 GiB" or "8G". Returns 0 if it is invalid.
double parse_byte_size(std::string size) {
  std::erase(size, ' ');
  double number = 0;
  const char* suffix = std::from_chars(size.data(), size.data() + size.size(), number).ptr;
  const std::string unit = to_lower_case(suffix);
  int power = 1;
  for (const std::string prefix : {"k", "m", "g", "t"}) {
    if (unit == prefix || unit == prefix + "b") return number * std::pow(1000, power);
    if (unit == prefix + "ib") return number * std::pow(1024, power);
    ++power;
  }
  return 0;
}

std::int64_t get_memory_limit() {
  // The other 20% is reserved for the OS and for allocations that no estimate covers.
  const std::int64_t max_bytes = get_usable_memory() / 10 * 8;
  const std::string setting = get_environment_variable("RLHOST_MEMORY_LIMIT");
  if (setting.empty()) return max_bytes;
  const double bytes = parse_byte_size(setting);
  if (!(bytes >= 1))
    throw InputError(
        std::format("RLHOST_MEMORY_LIMIT is '{}'; write a size such as 500MB or 8GB", setting));
  return static_cast<std::int64_t>(std::min(bytes, static_cast<double>(max_bytes)));
}

spdlog::logger& get_logger() {
  static spdlog::logger instance = [] {
    spdlog::logger logger("rlhost", std::make_shared<spdlog::sinks::stderr_color_sink_mt>());
    logger.set_pattern("%^%l%$: %v");
    return logger;
  }();
  return instance;
}

void log_from_plugin(std::int32_t level, const char* message) {
  const int clamped = std::clamp<int>(level, RLHOST_LOG_DEBUG, RLHOST_LOG_WARNING);
  get_logger().log(spdlog::level::level_enum(clamped), message);
}

void run_on_host_threads(std::int64_t count, void (*work)(void*, std::int64_t), void* data) {
  parallel_for(get_thread_count(), count, work, data);
}

}  // namespace

const rlhost_host& get_host_services() {
  static const rlhost_host host{sizeof(rlhost_host), get_memory_limit(), log_from_plugin,
                                run_on_host_threads, InterruptScope::interrupted};
  return host;
}

void set_thread_count(int count) { thread_count = count; }

int get_thread_count() {
  static const int core_count = get_usable_core_count();
  return thread_count > 0 ? thread_count.load() : core_count;
}

void set_log_level(int level) { get_logger().set_level(spdlog::level::level_enum(level)); }
void log_debug(const std::string& message) { get_logger().debug(message); }
void log_info(const std::string& message) { get_logger().info(message); }
void log_warning(const std::string& message) { get_logger().warn(message); }
void log_error(const std::string& message) { get_logger().error(message); }

}  // namespace rlhost::framework
