// Tests a library against the ABI's contract. Each check runs in its own worker process, so a crash
// or a timeout fails only that check. The calling process never loads the library.
#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace rlhost::framework::conformance {

struct CheckRequest {
  std::string library;
  std::string type{};                   ///< An empty name selects every type.
  std::vector<std::string> settings{};  ///< PARAM=JSON, for each type that has the parameter.
  std::vector<std::string> only{}, skip{};
  std::chrono::seconds timeout{60};
};

enum class CheckStatus {
  passed,
  skipped,   ///< The check does not apply, or --skip excludes it.
  blocked,   ///< Its prerequisite did not pass.
  rejected,  ///< The type cannot be configured with the given parameters.
  failed
};

struct CheckResult {
  std::string check_name;
  CheckStatus status = CheckStatus::passed;
  std::string message{};  ///< The observed behaviour, or the reason why the check did not run.
  std::string likely_cause{};
  std::string case_description{};          ///< The problem on which an agent was tested.
  std::vector<std::string> output_tail{};  ///< The last lines of a worker that did not finish.
};

struct TypeReport {
  std::string name, kind;  ///< These describe the library itself if it failed to load.
  std::vector<CheckResult> results{};
};

/// Calls `report` for each type, in order. `executable` must pass its --worker option to
/// run_worker_task. Throws InputError if the file is not a plugin or `request` is invalid for it.
void check_library(const CheckRequest& request, const std::filesystem::path& executable,
                   const std::function<void(const TypeReport&)>& report);

/// Runs `task`, which is "loading" or KIND.CHECK, and writes the result to standard output.
void run_worker_task(const CheckRequest& request, const std::string& task);

}  // namespace rlhost::framework::conformance
