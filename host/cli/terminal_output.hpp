// Formats text, tables and progress for a terminal.
#pragma once

#include <string>
#include <thread>
#include <vector>

#include "framework/base/json.hpp"
#include "framework/experiment/monitor.hpp"

namespace rlhost::cli {

using TextTable = std::vector<std::vector<std::string>>;

/// Replaces control characters with '?', so that user input cannot inject escape sequences.
std::string sanitize_text(std::string text);
/// Aligns the columns, and sanitizes every cell.
std::string format_table(const TextTable& rows, const std::string& indent = "");
/// Rounds to `digits` significant digits. NaN is formatted as "-".
std::string format_rounded(double value, int digits = 5);
/// Keeps the first `max_count` items, and appends `marker` if there were more.
std::vector<std::string> truncate_list(std::vector<std::string> items, std::size_t max_count,
                                       const char* marker = "...");
/// Formats a planner's start value or gain, with no more digits than its error bound supports.
std::string format_solved_value(const framework::Json& result);
/// Formats a study's summary as a table, followed by its comparisons and grading notes.
std::string format_result_table(const framework::Json& summary);

/// Shows the progress of a study's solves and then of its runs, if standard error is a terminal.
/// The progress line is erased when the returned thread is destroyed.
std::jthread show_progress(const framework::ProgressMonitor& monitor);

}  // namespace rlhost::cli
