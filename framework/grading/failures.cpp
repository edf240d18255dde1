#include "framework/grading/failures.hpp"

#include <algorithm>
#include <string_view>

#include "framework/base/error.hpp"
#include "framework/grading/grader.hpp"

namespace rlhost::framework {
namespace {

// No metric or gauge can have these prefixes, since strings in the ABI end at a null character.
constexpr std::string_view ungraded_prefix("\0u", 2);
constexpr std::string_view crash_prefix("\0c", 2);

struct FailureCount {
  std::string description;
  std::int64_t count;
};

void add_record(BlockResult& result, std::string_view prefix, const std::string& description) {
  const Curve record{std::string(prefix) + description, {0}, {Moments{1, 0, 0}}};
  result.merge({.first_run = result.first_run, .curves = {record}});
}

/// Removes the records with `prefix`, and returns them in the order of their first runs.
std::vector<FailureCount> extract_records(BlockResult& result, std::string_view prefix) {
  const auto is_record = [&](const Curve& curve) { return curve.name.starts_with(prefix); };
  std::vector<FailureCount> records;
  for (const Curve& curve : result.curves) {
    if (!is_record(curve)) continue;
    records.push_back(
        {curve.name.substr(prefix.size()), static_cast<std::int64_t>(curve.points[0].count)});
  }
  std::erase_if(result.curves, is_record);
  return records;
}

std::string format_failures(const PreparedJob& job, const std::vector<FailureCount>& failures) {
  constexpr std::size_t max_causes = 3;
  const char* when = job.grading.times.empty() ? "" : "at one or more checkpoints, ";
  std::vector<std::string> clauses;
  std::int64_t remaining_count = 0;
  for (const auto& [description, count] : failures) {
    if (clauses.size() < max_causes) {
      clauses.push_back(std::format("{} of {} runs {}", count, job.grader->run_count, description));
    } else {
      remaining_count += count;
    }
  }
  if (remaining_count > 0)
    clauses.push_back(std::format("{} more have other causes", remaining_count));
  return std::format("{}{}; the means leave those runs out", when, join_strings(clauses, "; "));
}

}  // namespace

void record_ungraded_run(BlockResult& result, const std::string& description) {
  add_record(result, ungraded_prefix, description);
}

void record_grading_crash(BlockResult& result, const std::string& cause) {
  add_record(result, crash_prefix, cause);
}

JobResult make_job_result(PreparedJob job, BlockResult merged) {
  const std::vector<FailureCount> failures = extract_records(merged, ungraded_prefix);
  const std::vector<FailureCount> crashes = extract_records(merged, crash_prefix);
  std::string note = job.grading_note;
  if (!crashes.empty()) {
    const auto is_grade = [](const auto& item) {
      return std::ranges::contains(grade_names, item.name);
    };
    std::erase_if(merged.statistics, is_grade);
    std::erase_if(merged.curves, is_grade);
    note = "not graded, as " + crashes[0].description;
  } else if (!failures.empty()) {
    note = format_failures(job, failures) + (note.empty() ? "" : "; ") + note;
  }
  const bool is_graded = job.grader != nullptr && crashes.empty();
  return {std::move(merged), std::move(job), is_graded, std::move(note)};
}

}  // namespace rlhost::framework
