// An unfinished study has a checkpoint/ directory with its record (the manifest and the inputs),
// its blocks and, once it starts to write results, their file names. The record is removed last.
#include "framework/study/output_directory.hpp"

#include <algorithm>
#include <functional>
#include <set>
#include <thread>

#include <nlohmann/json.hpp>

#include <rlhost/host.hpp>

#include "framework/base/atomic_file.hpp"
#include "framework/base/error.hpp"
#include "framework/base/format_version.hpp"
#include "framework/base/services.hpp"
#include "framework/policy_file/table_file.hpp"
#include "framework/preparation/provenance.hpp"
#include "framework/report/report.hpp"
#include "framework/results/csv_files.hpp"
#include "framework/results/summary.hpp"

namespace rlhost::framework {
namespace {

namespace fs = std::filesystem;

constexpr const char* lock_file = ".lock";
constexpr const char* checkpoint_directory = "checkpoint";
constexpr const char* record_file = "checkpoint/study.json";
constexpr const char* file_list_file = "checkpoint/files.json";

bool ensure_directory(const fs::path& path) {
  std::error_code error;
  const bool created = fs::create_directories(path, error);
  if (error)
    throw InputError(std::format("cannot create directory {}: {}", path.string(), error.message()));
  return created;
}

/// Returns an empty list if the directory does not exist.
std::vector<fs::path> list_directory_entries(const fs::path& directory) {
  std::error_code ignored;
  return {fs::directory_iterator(directory, ignored), fs::directory_iterator()};
}

bool is_checkpoint_file(fs::path file) {
  if (file.extension() == AtomicFileWriter::partial_suffix) file.replace_extension();
  return file.extension() == Checkpoint::suffix ||
         file.filename() == fs::path(record_file).filename() ||
         file.filename() == fs::path(file_list_file).filename();
}

void remove_block_files(const fs::path& directory) {
  for (const fs::path& file : list_directory_entries(directory / checkpoint_directory)) {
    if (is_checkpoint_file(file) && file.extension() != ".json") fs::remove(file);
  }
}

void remove_checkpoint(const fs::path& directory) {
  std::error_code ignored;
  remove_block_files(directory);
  for (const char* name : {file_list_file, record_file, checkpoint_directory})
    fs::remove(directory / name, ignored);
}

/// Ignores what a process leaves if it is killed before it writes the study's record.
bool has_contents(const fs::path& directory) {
  return fs::exists(directory / record_file) ||
         std::ranges::any_of(list_directory_entries(directory), [](const fs::path& entry) {
           return entry.filename() != lock_file && entry.filename() != checkpoint_directory;
         });
}

Json read_json_object(const fs::path& file) {
  const Json json = Json::parse(read_file(file), nullptr, false);
  if (!json.is_object()) throw InputError(file.string() + " is corrupt: expected a JSON object");
  return json;
}

Json read_versioned_json(const fs::path& file) {
  Json json = read_json_object(file);
  require_version(file.string(), json["format_version"]);
  return json;
}

void write_indented_json(const Json& json, const fs::path& file) {
  write_file(file, dump_json(json, 2) + '\n');
}

[[noreturn]] void throw_overwrite_error(const fs::path& file) {
  throw InputError(
      file.string() +
      " is not a previous result and could be overwritten; move it, or choose another --out");
}

/// Returns the files that previous studies recorded as written, or as about to be written.
std::set<std::string> list_previous_files(const fs::path& directory) {
  std::set<std::string> names;
  for (const char* list : {"timing.json", file_list_file}) {
    if (!fs::is_regular_file(directory / list)) continue;
    const Json json = Json::parse(read_file(directory / list), nullptr, false);
    if (!json.contains("files")) continue;
    names.insert("timing.json");
    for (const Json& name : json["files"]) {
      const fs::path file = name.is_string() ? name.get<std::string>() : "";
      if (!file.has_parent_path() || file.parent_path() == "tables")
        names.insert(file.generic_string());
    }
  }
  return names;
}

fs::path get_numbered_path(const std::string& name, int number) {
  return fs::path("results") / (number == 1 ? name : std::format("{}-{}", name, number));
}

struct ResultFile {
  std::string name;  ///< Relative to the output directory.
  std::function<void(const fs::path&)> write;
};

/// Omits timing.json and the report. The writers refer to the arguments, and may run concurrently.
std::vector<ResultFile> list_result_files(const StudyResult& study, const Json& summary,
                                          std::optional<std::int64_t> traced_run) {
  std::vector<ResultFile> files;
  const auto add = [&](std::string name, auto write, const auto& source) {
    files.emplace_back(std::move(name), std::bind_front(write, std::cref(source)));
  };
  add("manifest.json", write_indented_json, *study.manifest.root);
  add("summary.json", write_indented_json, summary);
  if (study.results.empty()) return files;

  const bool is_single_job = study.results.size() + study.failed_jobs.size() == 1;
  if (study.results[0].job.budget.count > 0 || !is_single_job) {
    add("curves.csv", write_curves, study);
    add("runs.csv", write_runs, study);
  }
  if (traced_run)
    files.emplace_back("trace.csv", std::bind_front(write_trace, std::cref(study), *traced_run));
  for (const JobResult& result : study.results) {
    const PreparedJob& job = result.job;
    if (!has_table_file(result)) continue;
    const std::string name = get_table_file_name(job);
    add(name, write_table_file, result);
    if (job.solution == nullptr) continue;
    // A single planner's solution is the result of the study, so its files are at the top level.
    const std::string prefix = is_single_job ? "" : name.substr(0, name.rfind('.')) + '-';
    add(prefix + "values.csv", write_values, job);
    add(prefix + "action_values.csv", write_action_values, job);
    if (job.solution->evaluated && !job.agent->policy()->is_time_dependent())
      add(prefix + "reward_process.csv", write_reward_process, job);
  }
  return files;
}

}  // namespace

FileLock lock_directory(const fs::path& directory) {
  // Retries are needed because a worker briefly outlives a killed supervisor.
  for (int attempt = 0; attempt < 100; ++attempt) {
    if (FileLock lock = try_lock(directory / lock_file)) return lock;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  throw InputError(directory.string() + " is in use by another rlhost");
}

void require_finished(const fs::path& directory) {
  // While the file list exists, the directory may mix the files of two studies.
  if (fs::exists(directory / file_list_file) ||
      (fs::exists(directory / record_file) && !fs::exists(directory / "summary.json"))) {
    throw InputError(directory.string() +
                     " holds an unfinished study; rlhost run --resume continues it");
  }
}

OutputDirectory::OutputDirectory(fs::path path)
    : path_(std::move(path)), created_(ensure_directory(path_)), lock_(lock_directory(path_)) {}

OutputDirectory OutputDirectory::open(const fs::path& path, bool force) {
  OutputDirectory directory(path);
  if (!force && fs::exists(path / record_file)) {
    throw InputError(
        path.string() +
        " holds an unfinished study; add --resume to continue it, or --force to restart");
  }
  if (!force && has_contents(path)) {
    throw InputError(
        path.string() +
        " is not empty; choose another --out, or add --force to replace the results in it");
  }
  directory.reject_unknown_files();
  return directory;
}

OutputDirectory OutputDirectory::create_numbered(const std::string& name) {
  int number = 1;
  while (fs::exists(get_numbered_path(name, number)) ||
         !ensure_directory(get_numbered_path(name, number)))
    ++number;
  OutputDirectory directory(get_numbered_path(name, number));
  directory.created_ = true;
  return directory;
}

fs::path OutputDirectory::find_latest(const std::string& name) {
  int number = 1;
  while (fs::exists(get_numbered_path(name, number + 1))) ++number;
  return get_numbered_path(name, number);
}

OutputDirectory OutputDirectory::open_to_resume(const fs::path& path) {
  OutputDirectory directory(path);
  directory.resumed_ = true;
  if (directory.read_study_record().is_null() && has_contents(path))
    throw InputError(path.string() + " is not empty, and holds no study to resume");
  directory.reject_unknown_files();
  return directory;
}

void OutputDirectory::reject_unknown_files() const {
  const std::set<std::string> previous = list_previous_files(path_);
  for (const char* name :
       {"manifest.json", "summary.json", "curves.csv", "runs.csv", "trace.csv", "values.csv",
        "action_values.csv", "reward_process.csv", "timing.json", report_file}) {
    if (!previous.contains(name) && fs::exists(path_ / name)) throw_overwrite_error(path_ / name);
  }
  if (fs::is_regular_file(path_ / checkpoint_directory))
    throw_overwrite_error(path_ / checkpoint_directory);
  for (const fs::path& file : list_directory_entries(path_ / checkpoint_directory)) {
    if (!is_checkpoint_file(file)) throw_overwrite_error(file);
  }
}

OutputDirectory::~OutputDirectory() {
  if (lock_ == nullptr) return;
  std::error_code ignored;
  if (started_ && list_directory_entries(path_ / checkpoint_directory).size() == 1)
    fs::remove(path_ / record_file, ignored);
  if (started_ || resumed_) fs::remove(path_ / checkpoint_directory, ignored);
  lock_ = nullptr;
  if (created_) fs::remove(path_, ignored);
}

bool OutputDirectory::is_finished() const {
  return resumed_ && !fs::exists(path_ / record_file) && fs::exists(path_ / "timing.json");
}

Json OutputDirectory::read_study_record() const {
  if (fs::exists(path_ / record_file)) return read_versioned_json(path_ / record_file);
  if (!is_finished()) return nullptr;
  Json record = read_versioned_json(path_ / "timing.json");
  record["manifest"] = read_json_object(path_ / "manifest.json");
  return record;
}

Json OutputDirectory::read_manifest() const { return read_study_record()["manifest"]; }
Json OutputDirectory::read_summary() const { return read_versioned_json(path_ / "summary.json"); }

void OutputDirectory::begin_study(const ExperimentSpec& spec) {
  const std::set<std::string> previous = list_previous_files(path_);
  for (const JobSpec& job : spec.jobs) {
    const std::string name = get_table_file_name(job);
    if (!previous.contains(name) && fs::exists(path_ / name)) throw_overwrite_error(path_ / name);
  }
  inputs_ = std::make_shared<Json>(list_inputs(spec.manifest));
  if (Json record = resumed_ ? read_study_record() : Json(); !record.is_null()) {
    std::vector<std::string> changes =
        describe_changes(record["manifest"], record["inputs"], *spec.manifest.root, *inputs_);
    if (changes.empty()) return;
    constexpr std::size_t max_listed_changes = 5;
    if (changes.size() > max_listed_changes) {
      changes[max_listed_changes - 1] =
          std::format("and {} more", changes.size() - max_listed_changes + 1);
      changes.resize(max_listed_changes);
    }
    if (record["rlhost_version"] != RLHOST_VERSION) {
      changes.push_back(std::format("it was started by rlhost {}, and this is " RLHOST_VERSION,
                                    format_brief(record["rlhost_version"], true)));
    }
    throw InputError(
        std::format("cannot resume {}, as the study is not the same: {}. --force restarts it",
                    path_.string(), join_strings(changes, "; ")));
  }
  remove_block_files(path_);
  ensure_directory(path_ / checkpoint_directory);
  started_ = true;
  write_file(path_ / record_file, dump_json({{"format_version", result_format_version},
                                             {"rlhost_version", RLHOST_VERSION},
                                             {"manifest", *spec.manifest.root},
                                             {"inputs", *inputs_}}));
}

Checkpoint OutputDirectory::get_checkpoint() const {
  return Checkpoint(path_ / checkpoint_directory);
}

void OutputDirectory::write_results(const StudyResult& study, const Json& summary,
                                    std::optional<std::int64_t> traced_run) const {
  const std::vector<ResultFile> files = list_result_files(study, summary, traced_run);
  std::set<std::string> stale = list_previous_files(path_);
  Json timing = summarise_timings(study);
  timing["inputs"] = inputs_ != nullptr ? *inputs_ : list_inputs(study.manifest);
  for (const ResultFile& file : files) timing["files"].push_back(file.name);
  timing["files"].push_back(report_file);
  Json names = timing["files"];
  for (const Json& name : names) stale.erase(name.get<std::string>());
  for (const std::string& name : stale) names.push_back(name);
  ensure_directory(path_ / checkpoint_directory);
  write_file(path_ / file_list_file,
             dump_json({{"format_version", result_format_version}, {"files", names}}));

  if (std::ranges::any_of(files, [](auto& file) { return file.name.starts_with("tables/"); }))
    ensure_directory(path_ / "tables");
  Host(&get_host_services())
      .parallel_for(std::ssize(files), 1, [&](std::int64_t i, std::int64_t /*end*/) {
        files[i].write(path_ / files[i].name);
      });
  for (const std::string& name : stale) {
    fs::remove(path_ / (name + AtomicFileWriter::partial_suffix));
    // A saved policy that is an input of this study is kept, so that the study can be rerun.
    const auto is_input = [&](const fs::path& input) {
      return fs::exists(input) && fs::equivalent(input, path_ / name);
    };
    if (fs::is_regular_file(path_ / name) && std::ranges::none_of(*study.manifest.inputs, is_input))
      fs::remove(path_ / name);
  }
  write_indented_json(timing, path_ / "timing.json");
  write_report(path_, summary, study.manifest);
  remove_checkpoint(path_);
}

}  // namespace rlhost::framework
