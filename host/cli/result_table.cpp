#include <algorithm>
#include <cmath>
#include <format>
#include <functional>
#include <ranges>
#include <set>

#include <nlohmann/json.hpp>

#include "host/cli/terminal_output.hpp"

namespace rlhost::cli {
namespace {

using framework::Json;

constexpr std::size_t max_row_count = 30;
constexpr std::size_t max_comparison_count = 8;

double get_number(const Json& object, const std::string& key) {
  return object.contains(key) ? framework::from_json_number(object[key]) : NAN;
}

std::string format_with_margin(double mean, double high) {
  return format_rounded(mean, 4) + (high > mean ? " ± " + format_rounded(high - mean, 2) : "");
}

struct Column {
  std::string title;
  std::function<std::string(const Json&)> format_cell;  ///< Returns "" if not applicable.
};

Column make_statistic_column(const std::string& name) {
  const auto format_cell = [name](const Json& result) -> std::string {
    if (!result.contains("statistics") || !result["statistics"].contains(name)) return "";
    const Json& statistic = result["statistics"][name];
    std::string cell =
        format_with_margin(get_number(statistic, "mean"), get_number(statistic, "high"));
    const int count = name == "greedy_value" ? result.value("greedy_unending_runs", 0) : 0;
    return count == 0 ? cell : std::format("{} ({} never end)", cell, count);
  };
  std::string title = name;
  std::ranges::replace(title, '_', ' ');
  return {title, format_cell};
}

std::string format_exact_value_cell(const Json& result) {
  return result.contains("error_bound") ? format_solved_value(result) : "";
}

std::string format_optimum_cell(const Json& result) {
  if (!result.contains("optimal_value")) return "";
  return format_rounded(get_number(result, "optimal_value"));
}

std::string format_failure_cell(const Json& result) {
  if (!result.contains("failed")) return "";
  const Json& failed = result["failed"];
  return failed.contains("run") ? "failed in run " + failed["run"].dump() : "failed";
}

std::vector<Column> select_columns(const Json& summary) {
  const std::string objective = summary["objective"]["figure"];
  std::vector<Column> columns{{"exact value", format_exact_value_cell},
                              make_statistic_column(objective)};
  std::vector<std::string> statistics{"greedy_value", "test_return"};
  if (objective.starts_with("mean_"))
    statistics.insert(statistics.begin(), "final_" + objective.substr(5));
  for (const std::string& statistic : statistics) {
    if (statistic != objective) columns.push_back(make_statistic_column(statistic));
  }
  columns.push_back({"optimum", format_optimum_cell});
  columns.push_back({"status", format_failure_cell});
  return columns;
}

std::string format_comparison(const Json& comparison) {
  const std::string first = comparison["first"];
  const std::string second = comparison["second"];
  if (comparison.contains("better")) {
    const double difference = get_number(comparison, "difference");
    const double margin = get_number(comparison, "high") - difference;
    const bool is_first_better = comparison["better"] == first;
    return std::format("{} beats {} by {}.", is_first_better ? first : second,
                       is_first_better ? second : first,
                       format_with_margin(std::abs(difference), std::abs(difference) + margin));
  }
  std::string verdict = comparison["verdict"];
  if (comparison.contains("runs_needed"))
    verdict += std::format("; about {} might", comparison["runs_needed"].get<std::int64_t>());
  return std::format("{} and {}: {}.", first, second, verdict);
}

/// Returns a sentence per distinct note, which names its result unless all notes are equal.
std::vector<std::string> format_grading_notes(const Json& results) {
  constexpr std::size_t max_note_count = 4;
  std::set<std::string> notes;
  std::vector<std::string> sentences;
  for (const Json& result : results) {
    const std::string note = result.value("grading_note", "");
    if (!note.empty() && notes.insert(note).second)
      sentences.push_back(
          std::format("Grading of {}: {}.", result["label"].get<std::string>(), note));
  }
  if (notes.size() == 1) return {"Grading: " + *notes.begin() + "."};
  return truncate_list(sentences, max_note_count, "summary.json has the other grading notes.");
}

}  // namespace

std::string format_solved_value(const Json& result) {
  const double value = get_number(result, result.contains("gain") ? "gain" : "start_value");
  const double digits = std::log10(std::abs(value) / get_number(result, "error_bound")) + 1;
  return format_rounded(value,
                        std::isnan(digits) ? 10 : static_cast<int>(std::clamp(digits, 3.0, 10.0)));
}

std::string format_result_table(const Json& summary) {
  const Json& results = summary["results"];
  TextTable rows(1 + std::min(results.size(), max_row_count), {"agent"});
  for (std::size_t r = 1; r < rows.size(); ++r) rows[r][0] = results[r - 1]["label"];
  for (const Column& column : select_columns(summary)) {
    const auto cells = results | std::views::transform(column.format_cell);
    if (std::ranges::all_of(cells, std::ranges::empty)) continue;
    rows[0].push_back(column.title);
    for (auto [row, cell] : std::views::zip(rows | std::views::drop(1), cells)) row.push_back(cell);
  }
  std::string table = format_table(rows);
  if (results.size() > max_row_count)
    table += std::format("... and {} more\n", results.size() - max_row_count);

  std::vector<std::string> sentences;
  for (const Json& best : summary["best"])
    sentences.push_back("Best setting: " + format_comparison(best["against_next"]));
  for (const Json& comparison : summary["comparisons"])
    sentences.push_back(format_comparison(comparison));
  sentences =
      truncate_list(sentences, max_comparison_count, "The report has the other comparisons.");
  sentences.append_range(format_grading_notes(results));
  if (!sentences.empty()) table += '\n';
  for (const std::string& sentence : sentences) table += sanitize_text(sentence) + '\n';
  return table;
}

}  // namespace rlhost::cli
