// rlhost run, replay and report
#include <algorithm>
#include <iostream>

#include <nlohmann/json.hpp>

#include "framework/base/error.hpp"
#include "framework/base/process.hpp"
#include "framework/base/services.hpp"
#include "framework/manifest/manifest.hpp"
#include "framework/preparation/experiment_loader.hpp"
#include "framework/preparation/prepare.hpp"
#include "framework/report/report.hpp"
#include "framework/rollout/block.hpp"
#include "framework/study/execute_studies.hpp"
#include "framework/study/output_directory.hpp"
#include "host/cli/commands.hpp"
#include "host/cli/terminal_output.hpp"

namespace rlhost::cli {
namespace {

using namespace framework;
namespace fs = std::filesystem;

Document read_with_overrides(const std::string& file, const Options& options) {
  Document manifest = read_manifest(file);
  if (!options.relative_to.empty()) manifest.directory = options.relative_to;
  // The manifest's `finding` may not hold once a setting is overridden.
  if (!options.settings.empty()) manifest.root->erase("finding");
  for (const std::string& setting : options.settings) apply_setting(manifest, setting);
  // The stored manifest names the libraries, so that it can be run again without --plugin.
  for (const std::string& library : options.plugins) {
    Json& plugins = (*manifest.root)["plugins"];
    if (plugins.is_null() || plugins.is_array()) plugins.push_back(fs::absolute(library).string());
  }
  return manifest;
}

void validate_traced_run(const ExperimentSpec& spec, std::int64_t run) {
  const auto has_run = [&](const JobSpec& job) {
    return job.budget.count > 0 && run >= 0 && run < job.run_count;
  };
  if (!spec.failed_jobs.empty() || std::ranges::any_of(spec.jobs, has_run)) return;
  throw InputError(std::format(
      "--trace: {} has no run {}; run indices start at 0, and runs require `episodes` or `steps`",
      spec.manifest.name, run));
}

/// Logs each failed job with the command that replays it, and returns the study's exit status.
int report_failures(const Json& summary, const fs::path& directory) {
  constexpr std::size_t max_shown_count = 10;
  const Json& failures = summary["failures"];
  std::size_t failed_jobs = 0;
  std::size_t input_error_count = 0;
  // `failures` lists the failed jobs first, in the order of `results`.
  for (const Json& result : summary["results"]) {
    if (!result.contains("failed")) continue;
    const Json& failed = result["failed"];
    input_error_count += failed.value("mistake", false) ? 1 : 0;
    if (++failed_jobs > max_shown_count) continue;
    log_error(sanitize_text(failures[failed_jobs - 1]));
    log_info(std::format("to replay it in one process: rlhost replay {} --label={}{}{}",
                         quote_for_shell(directory.string()),
                         sanitize_text(quote_for_shell(result["label"])),
                         failed.contains("run") ? " --run " + failed["run"].dump() : "",
                         failed.value("runs", 1) > 1 ? " --runs " + failed["runs"].dump() : ""));
  }
  if (failed_jobs > max_shown_count)
    log_error(
        std::format("{} more failed, and summary.json lists them", failed_jobs - max_shown_count));
  for (std::size_t i = failed_jobs; i < failures.size(); ++i) log_error(sanitize_text(failures[i]));
  return failures.empty() ? 0 : failures.size() == input_error_count ? 2 : 1;
}

int print_study(const FinishedStudy& study, const Options& options) {
  if (!options.json) {
    const std::string title = study.summary.value(
        "title", options.manifests.size() > 1 ? options.manifests[study.index] : "");
    std::cout << (study.index > 0 ? "\n" : "") << sanitize_text(title)
              << (title.empty() ? "" : "\n\n") << format_result_table(study.summary) << std::flush;
  }
  const int status = report_failures(study.summary, study.directory);
  if (options.trace && options.resume && !fs::exists(study.directory / "trace.csv"))
    log_warning("--trace: the study was complete, and has no trace; --force runs it again");
  log_info("the results are in " + study.directory.string());
  return status;
}

}  // namespace

int run_manifests(const Options& options) {
  const Catalogue catalogue = load_catalogue(options);
  const auto load = [&](const std::string& file, const FailureHandling& handling) {
    ExperimentSpec spec = load_experiment(read_with_overrides(file, options), catalogue, handling);
    if (options.trace) validate_traced_run(spec, *options.trace);
    return spec;
  };
  Json summaries = Json::array();
  const auto report = [&](const FinishedStudy& study) {
    if (options.json) summaries.push_back(study.summary);
    return study.was_reported ? 0 : print_study(study, options);
  };
  const int status = execute_studies({options.manifests, options.output_directory, options.force,
                                      options.resume, options.trace, load, show_progress, report},
                                     catalogue, get_shared_state());
  if (options.json)
    std::cout << dump_json(summaries.size() == 1 ? summaries[0] : summaries, 2) << '\n';
  return status;
}

int replay_job(const Options& options) {
  fs::path file = options.target;
  if (fs::is_directory(file)) {
    require_finished(file);
    file /= "manifest.json";
  }
  set_thread_count(1);
  const ExperimentSpec spec =
      load_single_job(read_manifest(file), load_catalogue(options), options.label);
  const PreparedJob job = prepare_experiment(spec).jobs[0];
  if (job.budget.count == 0) {
    std::cout << sanitize_text(job.label) << " is solved, and has no runs\n";
    return 0;
  }
  if (options.first_run + options.run_count > job.run_count)
    throw InputError(std::format("--run: {} has the runs 0 to {}", job.label, job.run_count - 1));
  const BlockResult result = replay_runs(job, options.first_run, options.run_count);
  TextTable rows{{"run"}};
  for (const RunStatistic& statistic : result.statistics) rows[0].push_back(statistic.name);
  for (std::int64_t index = 0; index < result.run_count; ++index) {
    rows.push_back({std::to_string(result.first_run + index)});
    for (const RunStatistic& statistic : result.statistics)
      rows.back().push_back(format_rounded(statistic.values[index]));
  }
  std::cout << format_table(rows);
  for (const Divergence& divergence : result.diverged)
    log_error(std::format("run {} diverged at step {}", divergence.run, divergence.step));
  return result.diverged.empty() ? 0 : 1;
}

int regenerate_report(const Options& options) {
  const fs::path directory = options.target;
  const FileLock lock = fs::is_directory(directory) ? lock_directory(directory) : nullptr;
  require_finished(directory);
  redraw_report(directory, options.figures);
  log_info("the report is " + (directory / report_file).string());
  return 0;
}

}  // namespace rlhost::cli
