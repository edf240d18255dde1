#include "framework/study/execute_studies.hpp"

#include <algorithm>
#include <format>
#include <sstream>

#include <nlohmann/json.hpp>

#include "framework/base/process.hpp"
#include "framework/manifest/manifest.hpp"
#include "framework/mpi/coordinator.hpp"
#include "framework/mpi/worker_rank.hpp"
#include "framework/preparation/experiment_loader.hpp"
#include "framework/results/summary.hpp"
#include "framework/study/output_directory.hpp"
#include "framework/study/run_study.hpp"

namespace rlhost::framework {
namespace {

namespace fs = std::filesystem;

/// A name includes the manifest's parent directory if its stem is not unique.
std::vector<OutputDirectory> claim_directories(const StudyRequest& request) {
  const auto& files = request.manifest_files;
  std::vector<OutputDirectory> directories;
  std::vector<std::string> names;
  for (const fs::path file : files) {
    std::string name = file.stem().string();
    if (std::ranges::count(files, file.stem(), [](const fs::path& other) { return other.stem(); }) >
        1)
      name.insert(0, fs::absolute(file).parent_path().filename().string() + "-");
    const auto duplicate_count = std::ranges::count(names, name);
    names.push_back(name);
    fs::path path = request.output_directory;
    if (path.empty() && !request.resume) {
      directories.push_back(OutputDirectory::create_numbered(name));
      continue;
    }
    if (path.empty()) {
      path = OutputDirectory::find_latest(name);
    } else if (files.size() > 1) {
      path /= duplicate_count == 0 ? name : std::format("{}-{}", name, duplicate_count + 1);
    }
    directories.push_back(request.resume ? OutputDirectory::open_to_resume(path)
                                         : OutputDirectory::open(path, request.force));
  }
  return directories;
}

class StudyExecutor {
 public:
  StudyExecutor(const StudyRequest& request, SharedWorkerState* shared_state)
      : request_(request),
        shared_state_(shared_state),
        handling_{true, get_crash_history(shared_state)} {
    if (shared_state != nullptr && shared_state->rank_count > 1)
      channel_.emplace(shared_state->to_worker, shared_state->from_worker);
  }

  int execute(const Catalogue& catalogue) {
    if (channel_ && shared_state_->rank > 0) run_worker_rank(*channel_, catalogue, handling_);
    load_restart_state();
    std::vector<ExperimentSpec> specs = load_experiments(catalogue);
    if (directories_.empty()) directories_ = claim_directories(request_);
    for (std::size_t i = 0; i < specs.size(); ++i) {
      if (specs[i].manifest.root != nullptr) directories_[i].begin_study(specs[i]);
    }
    save_restart_state();
    for (std::size_t i = 0; i < specs.size(); ++i) {
      const OutputDirectory& directory = directories_[i];
      // The exchange releases each study's models before the next study starts.
      const Json summary = directory.is_finished()
                               ? directory.read_summary()
                               : execute_study(std::exchange(specs[i], {}), directory);
      const int status = request_.report({i, directory.path(), summary, i < reported_count_});
      if (status != 0 && exit_status_ != 1) exit_status_ = status;
      reported_count_ = std::max(reported_count_, i + 1);
      save_restart_state();
    }
    return exit_status_;
  }

 private:
  /// The spec of a study that an earlier worker finished is empty.
  [[nodiscard]] std::vector<ExperimentSpec> load_experiments(const Catalogue& catalogue) const {
    std::vector<ExperimentSpec> specs(request_.manifest_files.size());
    for (std::size_t i = 0; i < specs.size(); ++i) {
      const std::string& file = request_.manifest_files[i];
      if (directories_.empty()) {
        specs[i] = request_.load(file, handling_);
      } else if (!directories_[i].is_finished()) {
        // The user may have edited the file since the first worker read it.
        Document manifest = make_manifest(directories_[i].read_manifest(), file);
        manifest.directory = fs::path(file).parent_path();
        specs[i] = load_experiment(manifest, catalogue, handling_);
      }
    }
    return specs;
  }

  /// Runs a study and writes its files. Returns the summary.
  Json execute_study(const ExperimentSpec& spec, const OutputDirectory& directory) {
    const bool needs_out_option = request_.output_directory.empty() && directories_.size() == 1;
    const std::string resume_hint = std::format(
        "to continue, repeat the command with {}--resume{}",
        needs_out_option ? "--out " + quote_for_shell(directory.path().string()) + " " : "",
        request_.force ? " in place of --force" : "");
    if (shared_state_ != nullptr) shared_state_->resume_hint.assign(resume_hint);
    const Checkpoint checkpoint = directory.get_checkpoint();
    std::optional<Coordinator> coordinator;
    if (channel_) coordinator.emplace(*channel_, shared_state_->rank_count, spec.manifest);
    try {
      ProgressMonitor monitor;
      std::jthread progress = request_.show_progress(monitor);
      const StudyResult study = run_study(
          spec, monitor,
          {handling_, 0, &checkpoint, coordinator ? &*coordinator : nullptr, shared_state_});
      progress = {};
      Json summary = summarise_study(study);
      directory.write_results(study, summary, request_.traced_run);
      return summary;
    } catch (const std::system_error& error) {
      throw std::runtime_error(std::format("{}; {}", error.what(), resume_hint));
    }
  }

  void load_restart_state() {
    if (shared_state_ == nullptr) return;
    std::istringstream in(shared_state_->restart_state.str());
    in >> reported_count_ >> exit_status_;
    for (fs::path path; in >> path;) directories_.push_back(OutputDirectory::open_to_resume(path));
  }

  void save_restart_state() const {
    std::ostringstream out;
    out << reported_count_ << ' ' << exit_status_;
    for (const OutputDirectory& directory : directories_) out << ' ' << directory.path();
    if (shared_state_ != nullptr) shared_state_->restart_state.assign(out.str());
  }

  const StudyRequest& request_;
  SharedWorkerState* shared_state_;
  FailureHandling handling_;
  std::optional<MessageChannel> channel_;
  // These three are the restart state.
  std::vector<OutputDirectory> directories_;
  std::size_t reported_count_ = 0;
  int exit_status_ = 0;
};

}  // namespace

int execute_studies(const StudyRequest& request, const Catalogue& catalogue,
                    SharedWorkerState* shared_state) {
  return StudyExecutor(request, shared_state).execute(catalogue);
}

}  // namespace rlhost::framework
