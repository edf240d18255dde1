#include <algorithm>
#include <iostream>
#include <utility>

#include "framework/base/error.hpp"
#include "framework/base/platform.hpp"
#include "framework/conformance/check_runner.hpp"
#include "host/cli/commands.hpp"
#include "host/cli/terminal_output.hpp"

namespace rlhost::cli {
namespace {

namespace conformance = framework::conformance;
using conformance::CheckResult, conformance::CheckStatus, conformance::TypeReport;

/// Prints `label` in the margin, and `message` beside it, wrapped at 100 columns.
void print_labelled(std::string label, std::string_view message) {
  constexpr std::size_t width = 85;
  while (!message.empty()) {
    std::size_t length = message.size() <= width ? message.size() : message.rfind(' ', width);
    // A word that is longer than `width` is not split.
    if (length == 0 || length == std::string_view::npos) length = message.find(' ', 1);
    const std::string line(message.substr(0, length));
    std::cout << std::format("  {:13}{}\n", std::exchange(label, ""), sanitize_text(line));
    message.remove_prefix(std::min(line.size() + 1, message.size()));
  }
}

/// Prints the checks that have `status`, with one line for all that have the same message.
void print_grouped(const TypeReport& type, CheckStatus status, const char* label) {
  using Group = std::pair<std::string, std::vector<std::string>>;
  std::vector<Group> groups;
  for (const CheckResult& result : type.results) {
    if (result.status != status) continue;
    auto group = std::ranges::find(groups, result.message, &Group::first);
    if (group == groups.end()) group = groups.insert(group, {result.message, {}});
    group->second.push_back(result.check_name);
  }
  for (const auto& [reason, names] : groups)
    print_labelled(label, framework::join_strings(names) + (reason.empty() ? "" : ": " + reason));
}

void print_type_report(const TypeReport& type) {
  std::cout << std::format("{} ({})\n", sanitize_text(type.name), type.kind);
  print_grouped(type, CheckStatus::passed, "passed");
  print_grouped(type, CheckStatus::skipped, "skipped");
  for (const CheckResult& result : type.results) {
    if (result.status != CheckStatus::failed) continue;
    print_labelled("FAILED", result.check_name + ": " + result.message);
    print_labelled("  on", result.case_description);
    for (const std::string& line : result.output_tail) print_labelled("  printed", line);
    print_labelled("  likely", result.likely_cause);
  }
  print_grouped(type, CheckStatus::rejected, "NOT CHECKED");
  print_grouped(type, CheckStatus::blocked, "not run");
  std::cout << '\n' << std::flush;
}

}  // namespace

int check_plugin(const Options& options) {
  using enum CheckStatus;
  const conformance::CheckRequest request{
      options.target, options.type, options.settings,
      options.only,   options.skip, std::chrono::seconds(options.time_limit)};
  if (!options.worker.empty()) {
    conformance::run_worker_task(request, options.worker);
    return 0;
  }
  std::vector<CheckResult> results;
  std::vector<std::string> rejected_types;
  conformance::check_library(request, framework::get_executable_path(), [&](const auto& type) {
    print_type_report(type);
    results.append_range(type.results);
    if (std::ranges::contains(type.results, rejected, &CheckResult::status))
      rejected_types.push_back(sanitize_text(type.name));
  });
  const auto count = [&](auto status) {
    return std::ranges::count(results, status, &CheckResult::status);
  };
  const auto not_run = count(blocked) + count(rejected);
  std::cout << std::format("{} passed, {} failed, {} skipped{}\n", count(passed), count(failed),
                           count(skipped), not_run > 0 ? std::format(", {} not run", not_run) : "")
            << std::flush;
  if (count(failed) > 0) return 1;
  if (!rejected_types.empty()) {
    throw framework::InputError(std::format(
        "{} could not be checked; give parameters with --set, or choose another type with --type",
        framework::join_strings(rejected_types)));
  }
  if (results.empty()) throw framework::InputError("--only: no selected type has such a check");
  return 0;
}

}  // namespace rlhost::cli
