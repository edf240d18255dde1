// The directory that receives a study's results. Existing results are overwritten only on request,
// and only one process at a time may write to it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "framework/base/platform.hpp"
#include "framework/experiment/experiment.hpp"
#include "framework/scheduling/checkpoint.hpp"

namespace rlhost::framework {

/// Excludes other writers. Throws InputError if another process holds the lock.
FileLock lock_directory(const std::filesystem::path& directory);

/// Throws InputError if an interrupted study left no complete set of results in `directory`.
void require_finished(const std::filesystem::path& directory);

/// Open it before the runs start, so that a conflict is reported early.
class OutputDirectory {
 public:
  /// Throws InputError if the directory is not empty, unless `force` is set.
  static OutputDirectory open(const std::filesystem::path& path, bool force);
  /// Creates results/NAME, or if that exists, results/NAME-2, results/NAME-3 and so on.
  static OutputDirectory create_numbered(const std::string& name);
  /// The directory must be empty or contain a study.
  static OutputDirectory open_to_resume(const std::filesystem::path& path);
  /// Returns the last path that create_numbered created, or else the first that it would create.
  static std::filesystem::path find_latest(const std::string& name);

  OutputDirectory(OutputDirectory&&) noexcept = default;
  OutputDirectory& operator=(OutputDirectory&&) = delete;
  /// Removes what it created, unless that includes finished blocks or results.
  ~OutputDirectory();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  /// Records the study, or rejects a resumed study that differs. Call it before get_checkpoint.
  void begin_study(const ExperimentSpec& spec);
  [[nodiscard]] Checkpoint get_checkpoint() const;

  // These apply to a directory from open_to_resume.
  [[nodiscard]] bool is_finished() const;
  /// Returns null if no study has started.
  [[nodiscard]] Json read_manifest() const;
  [[nodiscard]] Json read_summary() const;

  /// Replaces only the files of a previous study, and then removes the checkpoint.
  void write_results(const StudyResult& study, const Json& summary,
                     std::optional<std::int64_t> traced_run = std::nullopt) const;

 private:
  explicit OutputDirectory(std::filesystem::path path);
  void reject_unknown_files() const;
  [[nodiscard]] Json read_study_record() const;

  std::filesystem::path path_;
  bool created_;
  FileLock lock_;
  bool resumed_ = false, started_ = false;
  std::shared_ptr<const Json> inputs_;
};

}  // namespace rlhost::framework
