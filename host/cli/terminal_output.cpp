#include "host/cli/terminal_output.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <condition_variable>
#include <cstdio>
#include <format>
#include <mutex>
#include <ranges>

#include "framework/base/platform.hpp"

namespace rlhost::cli {
namespace {

std::size_t count_code_points(const std::string& text) {
  return std::ranges::count_if(text, [](char byte) { return (byte & 0xc0) != 0x80; });
}

std::string format_time_left(double seconds) {
  if (seconds < 100) return std::format("{} s left", static_cast<int>(seconds) + 1);
  if (seconds < 6000) return std::format("{} min left", static_cast<int>(seconds / 60) + 1);
  return std::format("{} h left", static_cast<long long>(std::min(seconds / 3600, 1e9)) + 1);
}

std::string format_run_progress(const framework::ProgressMonitor& monitor, double elapsed) {
  constexpr int width = 30;
  const double fraction = std::clamp(monitor.completed_runs / monitor.planned_runs, 0.0, 1.0);
  const std::string filled(static_cast<int>(fraction * width), '#');
  return std::format("[{:-<{}}]{:4}%  {}", filled, width, static_cast<int>(100 * fraction),
                     fraction > 0 ? format_time_left(elapsed * (1 - fraction) / fraction) : "");
}

std::string format_solve_progress(const framework::SolveProgress& progress, double elapsed) {
  std::string line = std::format("solving for {} s", std::llround(elapsed));
  if (const auto report = progress.get_report()) {
    line += std::format(
        ": {}, iteration {}{}", sanitize_text(report->method.data()), report->iteration,
        std::isfinite(report->error_bound) ? ", bound " + format_rounded(report->error_bound, 2)
                                           : ", no bound yet");
  }
  return line;
}

/// Disables line wrapping while it draws, because a wrapped line cannot be overwritten.
void draw_line(const std::string& line) {
  std::fprintf(stderr, "\r\033[?7l%s\033[K\033[?7h", line.c_str());
}

}  // namespace

std::string sanitize_text(std::string text) {
  std::ranges::replace_if(text, [](unsigned char byte) { return byte < ' ' || byte == 0x7f; }, '?');
  return text;
}

std::string format_table(const TextTable& rows, const std::string& indent) {
  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (auto [width, cell] : std::views::zip(widths, row))
      width = std::max(width, count_code_points(cell));
  }
  std::string table;
  for (const auto& row : rows) {
    std::string line = indent;
    for (const auto [width, cell] : std::views::zip(widths, row))
      line += sanitize_text(cell) + std::string(width - count_code_points(cell) + 2, ' ');
    table += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  }
  return table;
}

std::string format_rounded(double value, int digits) {
  if (std::isnan(value)) return "-";
  if (std::abs(value) >= std::pow(10, digits) - 0.5 && std::abs(value) < 1e15)
    return std::format("{:.0f}", value);
  return std::format("{:.{}g}", value + 0.0, digits);  // Adding 0 turns -0 into 0.
}

std::vector<std::string> truncate_list(std::vector<std::string> items, std::size_t max_count,
                                       const char* marker) {
  if (items.size() <= max_count) return items;
  items.resize(max_count);
  items.emplace_back(marker);
  return items;
}

std::jthread show_progress(const framework::ProgressMonitor& monitor) {
  if (!framework::is_stderr_terminal()) return {};
  return std::jthread([&monitor](const std::stop_token& stop) {
    using Clock = std::chrono::steady_clock;
    using Seconds = std::chrono::duration<double>;
    constexpr double solve_delay = 0.5;
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any timer;
    const auto start_time = Clock::now();
    auto runs_start_time = start_time;
    bool has_drawn = false;
    while (!timer.wait_for(lock, stop, std::chrono::milliseconds(200),
                           [&] { return stop.stop_requested(); })) {
      const auto now = Clock::now();
      if (monitor.planned_runs > 0) {
        draw_line(format_run_progress(monitor, Seconds(now - runs_start_time).count()));
      } else {
        runs_start_time = now;
        const double elapsed = Seconds(now - start_time).count();
        if (elapsed < solve_delay) continue;
        draw_line(format_solve_progress(monitor.solve_progress, elapsed));
      }
      has_drawn = true;
    }
    if (has_drawn) std::fputs("\r\033[K", stderr);
  });
}

}  // namespace rlhost::cli
