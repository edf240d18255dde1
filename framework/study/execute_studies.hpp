// Takes manifests to finished output directories. After a crash, the next worker calls this again
// with the same request, and continues in the same directories.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "framework/experiment/experiment.hpp"
#include "framework/experiment/monitor.hpp"

namespace rlhost::framework {

struct FinishedStudy {
  std::size_t index;  ///< The index in `manifest_files`.
  std::filesystem::path directory;
  const Json& summary;
  bool was_reported;  ///< An earlier worker has already passed it to `report`.
};

struct StudyRequest {
  std::vector<std::string> manifest_files;
  std::filesystem::path output_directory;  ///< If empty, each study gets one under results/.
  bool force, resume;
  std::optional<std::int64_t> traced_run;

  std::function<ExperimentSpec(const std::string& file, const FailureHandling&)> load;
  /// The returned thread is stopped when the study's runs end.
  std::function<std::jthread(const ProgressMonitor&)> show_progress;
  /// Returns the study's exit status.
  std::function<int(const FinishedStudy&)> report;
};

/// Validates every manifest and claims every directory before the first run. Returns 1 if any
/// study's exit status is 1, or else the last that is not 0. `shared_state` may be null.
int execute_studies(const StudyRequest& request, const Catalogue& catalogue,
                    SharedWorkerState* shared_state);

}  // namespace rlhost::framework
