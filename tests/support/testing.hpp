// Runs manifests and solves models in the test process. JSON is passed as text, to keep this header
// cheap to compile.
#pragma once

#include <filesystem>
#include <ranges>
#include <span>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "framework/base/error.hpp"
#include "framework/experiment/experiment.hpp"
#include "framework/results/statistics.hpp"

namespace rlhost::testing {

using framework::BlockResult;
using framework::JobResult;
using Settings = std::vector<std::string>;  ///< PATH=VALUE overrides, as for --set.

/// A finished study, with lookup by label.
struct Study : framework::StudyResult {
  /// These throw std::out_of_range for an unknown label.
  [[nodiscard]] const JobResult& get_result(const std::string& label) const;
  [[nodiscard]] const framework::PreparedJob& get_job(const std::string& label) const {
    return get_result(label).job;
  }
};

/// The bundled plugins, and every test plugin that was built.
const framework::Catalogue& get_catalogue();

Study run(const std::string& manifest_json, const Settings& settings = {},
          std::int64_t lane_count = 0);
/// The path is relative to manifests/.
Study run_manifest(const std::string& path, const Settings& settings = {});

/// Returns the message of the InputError that the manifest causes, or "" if it runs.
std::string get_manifest_error(const std::string& manifest_json, const Settings& settings = {});

/// Tables, looked up by the values of the state's factors.
class TableView {
 public:
  using State = std::vector<std::int64_t>;

  TableView(const framework::PreparedJob& job, framework::StateTables tables)
      : job_(job), tables_(std::move(tables)) {}
  [[nodiscard]] double get_value(const State& state) const {
    return tables_.values.at(get_state_index(state));
  }
  [[nodiscard]] double get_action_value(const State& state, const std::string& action) const {
    return tables_.action_values.at(get_pair_index(state, action));
  }
  [[nodiscard]] double get_probability(const State& state, const std::string& action) const {
    return tables_.policy.at(get_pair_index(state, action));
  }
  /// Indices into the job's state and state-action arrays. They throw std::out_of_range for an
  /// unknown state or action.
  [[nodiscard]] std::int64_t get_state_index(const State& state) const;
  [[nodiscard]] std::int64_t get_pair_index(const State& state, const std::string& action) const;

 protected:
  framework::PreparedJob job_;
  framework::StateTables tables_;
};

/// Returns the final tables of run 0 of the job with index `job`.
TableView get_learned_tables(const Study& study, std::size_t job = 0);

class SolutionView : public TableView {
 public:
  explicit SolutionView(const framework::PreparedJob& job);
  /// Accesses the planner's complete solution.
  const framework::Solution* operator->() const { return job_.solution.get(); }
  [[nodiscard]] const Spaces& get_spaces() const { return job_.problem().spaces(); }
  [[nodiscard]] std::string get_action(const State& state) const;
  [[nodiscard]] std::vector<std::string> get_tied_actions(const State& state) const;
};

/// solve("gambler", R"({"goal": 10})", {"discount=0.9", "agents[0].params.policy=uniform"})
SolutionView solve(const std::string& environment, const std::string& params_json = "{}",
                   const Settings& settings = {});

/// The standard error of the mean of a per-run statistic or of a curve point.
double compute_standard_error(const framework::Moments& moments);
inline double compute_mean(std::span<const double> values) {
  return framework::compute_moments(values).mean;
}

/// The tolerance is four standard errors, so a correct mean fails with probability about 1/16,000.
::testing::AssertionResult has_mean_near(std::span<const double> values, double expected);
::testing::AssertionResult has_mean_near(const framework::Moments& point, double expected);
/// The span overload tests paired differences; the Moments overload assumes independent samples.
::testing::AssertionResult has_greater_mean(std::span<const double> larger,
                                            std::span<const double> smaller);
::testing::AssertionResult has_greater_mean(const framework::Moments& larger,
                                            const framework::Moments& smaller);

struct CommandResult {
  int status;  ///< The exit status, or -1 if the shell was killed by a signal.
  std::string out, error;
};

/// An initially empty directory, which the destructor removes recursively.
class TemporaryDirectory {
 public:
  TemporaryDirectory();
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
  ~TemporaryDirectory();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  /// Returns the file's absolute path.
  std::string write(const std::string& name,
                    const std::string& contents) const;  // NOLINT(*-nodiscard)
  [[nodiscard]] std::string read(const std::string& name) const;

  /// Runs `command` in this directory with `input` on stdin and the built rlhost first on the PATH.
  CommandResult run_shell(const std::string& command,
                          const std::string& input = "") const;  // NOLINT(*-nodiscard)

 private:
  std::filesystem::path path_;
};

std::filesystem::path get_source_directory();
/// Returns the path of a test plugin's shared library.
std::string get_test_plugin_path(const std::string& name);

::testing::AssertionResult contains(const std::string& text, const std::string& substring);

}  // namespace rlhost::testing
