#include "tests/support/testing.hpp"

#include <cstdlib>

#include <sys/wait.h>

#include "framework/base/atomic_file.hpp"
#include "framework/base/platform.hpp"
#include "framework/manifest/manifest.hpp"
#include "framework/preparation/experiment_loader.hpp"
#include "framework/study/run_study.hpp"

namespace rlhost::testing {
namespace {

using namespace framework;
using ::testing::AssertionResult;
namespace fs = std::filesystem;

constexpr double tolerance_in_standard_errors = 4;

Study run_document(Document manifest, const Settings& settings, std::int64_t lane_count) {
  for (const std::string& setting : settings) apply_setting(manifest, setting);
  ProgressMonitor monitor;
  return {
      run_study(load_experiment(manifest, get_catalogue()), monitor, {.lane_count = lane_count})};
}

StateTables make_state_tables(const Solution& solution) {
  return {solution.values, solution.action_values, solution.make_policy_table(), {}};
}

}  // namespace

const JobResult& Study::get_result(const std::string& label) const {
  const auto found =
      std::ranges::find(results, label, [](auto& result) { return result.job.label; });
  if (found == results.end()) throw std::out_of_range("no result has the label " + label);
  return *found;
}

fs::path get_source_directory() { return RLHOST_SOURCE_DIRECTORY; }

std::string get_test_plugin_path(const std::string& name) {
  return (get_install_prefix() / "test_plugins" / (name + library_suffix)).string();
}

const Catalogue& get_catalogue() {
  static const Catalogue instance = [] {
    Catalogue loaded = Catalogue::load_installed();
    std::error_code ignored_error;
    for (const auto& entry :
         fs::directory_iterator(get_install_prefix() / "test_plugins", ignored_error)) {
      if (entry.path().extension() == library_suffix) loaded.add_library(entry.path());
    }
    return loaded;
  }();
  return instance;
}

Study run(const std::string& manifest_json, const Settings& settings, std::int64_t lane_count) {
  return run_document(parse_manifest(manifest_json, "test.json"), settings, lane_count);
}

Study run_manifest(const std::string& path, const Settings& settings) {
  return run_document(read_manifest(get_source_directory() / "manifests" / path), settings, 0);
}

std::string get_manifest_error(const std::string& manifest_json, const Settings& settings) {
  try {
    run(manifest_json, settings);
    return "";
  } catch (const InputError& error) {
    return error.what();
  }
}

std::int64_t TableView::get_state_index(const State& state) const {
  const Spaces& spaces = job_.problem().spaces();
  const std::int64_t found =
      state.size() == spaces.factors().size() ? job_.states->find(spaces.encode(state)) : -1;
  if (found < 0) throw std::out_of_range("no state has the given factor values");
  return found;
}

std::int64_t TableView::get_pair_index(const State& state, const std::string& action) const {
  const Model& model = *job_.states;
  for (std::int64_t p = model.first_pair[get_state_index(state)];
       p < model.first_pair[get_state_index(state) + 1]; ++p) {
    if (job_.problem().spaces().action_name(model.action[p]) == action) return p;
  }
  throw std::out_of_range("the state has no action " + action);
}

TableView get_learned_tables(const Study& study, std::size_t job) {
  return {study.results.at(job).job, study.results.at(job).get_final_snapshot().tables};
}

SolutionView::SolutionView(const PreparedJob& job)
    : TableView(job, make_state_tables(*job.solution)) {}

std::string SolutionView::get_action(const State& state) const {
  const int action_index = job_.solution->actions[get_state_index(state)];
  return action_index < 0 ? "" : get_spaces().action_name(action_index);
}

std::vector<std::string> SolutionView::get_tied_actions(const State& state) const {
  const Model& model = *job_.states;
  std::vector<std::string> names;
  for (std::int64_t p = model.first_pair[get_state_index(state)];
       p < model.first_pair[get_state_index(state) + 1]; ++p) {
    if (job_.solution->tied[p] != 0) names.emplace_back(get_spaces().action_name(model.action[p]));
  }
  return names;
}

SolutionView solve(const std::string& environment, const std::string& params_json,
                   const Settings& settings) {
  const std::string manifest =
      text(R"({"environment": {"type": ")", environment, R"(", "params": )", params_json,
           R"(}, "agents": [{"type": "auto"}]})");
  return SolutionView(run(manifest, settings).results.at(0).job);
}

double compute_standard_error(const Moments& moments) {
  return std::sqrt(moments.squares / (moments.count - 1) / moments.count);
}

AssertionResult has_mean_near(const Moments& point, double expected) {
  const double rounding = 1e-12 * std::abs(expected);
  return AssertionResult(std::abs(point.mean - expected) <=
                         tolerance_in_standard_errors * compute_standard_error(point) + rounding)
         << "the mean is " << point.mean << " with standard error " << compute_standard_error(point)
         << ", expected " << expected;
}

AssertionResult has_mean_near(std::span<const double> values, double expected) {
  return has_mean_near(compute_moments(values), expected);
}

AssertionResult has_greater_mean(std::span<const double> larger, std::span<const double> smaller) {
  const Statistics paired = compare_paired(larger, smaller).difference;
  const double error = paired.standard_deviation / std::sqrt(static_cast<double>(paired.run_count));
  return AssertionResult(paired.mean > tolerance_in_standard_errors * error)
         << "the difference is " << paired.mean << " with standard error " << error;
}

AssertionResult has_greater_mean(const Moments& larger, const Moments& smaller) {
  const double error = std::hypot(compute_standard_error(larger), compute_standard_error(smaller));
  return AssertionResult(larger.mean - smaller.mean > tolerance_in_standard_errors * error)
         << larger.mean << " versus " << smaller.mean << ", with standard error " << error;
}

AssertionResult contains(const std::string& text, const std::string& substring) {
  return AssertionResult(text.contains(substring)) << "'" << substring << "' in '" << text << "'";
}

TemporaryDirectory::TemporaryDirectory() {
  std::string pattern = (fs::temp_directory_path() / "rlhost-XXXXXX").string();
  if (mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("mkdtemp failed for " + pattern);
  path_ = fs::canonical(pattern);
}

TemporaryDirectory::~TemporaryDirectory() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::string TemporaryDirectory::write(const std::string& name, const std::string& contents) const {
  fs::create_directories((path_ / name).parent_path());
  write_file(path_ / name, contents);
  return (path_ / name).string();
}

std::string TemporaryDirectory::read(const std::string& name) const {
  return read_file(path_ / name);
}

CommandResult TemporaryDirectory::run_shell(const std::string& user_command,
                                            const std::string& input) const {
  write(".in", input);
  const std::string command =
      text("cd '", path_.string(), "' && PATH='", (get_install_prefix() / "bin").string(),
           "':$PATH && (", user_command, "\n) <.in >.out 2>.error");
  const int status = std::system(command.c_str());  // NOLINT(bugprone-command-processor)
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, read(".out"), read(".error")};
}

}  // namespace rlhost::testing
