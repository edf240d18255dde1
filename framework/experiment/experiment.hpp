// A whole manifest in each phase: specified, prepared and finished.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "framework/experiment/block_result.hpp"
#include "framework/experiment/failure.hpp"

namespace rlhost::framework {

/// The per-run statistic by which agents and sweep points are compared.
struct Objective {
  std::string statistic;  ///< If empty, it is chosen by the kind of study.
  bool minimise = false;
};

struct FailedJob {
  JobIdentity job;
  std::string agent_type, environment_type;
  Failure failure;
};

inline FailedJob make_failed_job(const JobSpec& job, Failure failure) {
  return {job, job.agent->name(), job.environment().name(), std::move(failure)};
}

struct ExperimentInfo {
  /// Defaults are filled in and paths are absolute, so that it runs again from any directory.
  Document manifest{};
  Objective objective{};
  std::vector<FailedJob> failed_jobs{};  ///< Those that failed in this phase or an earlier one.
};

struct ExperimentSpec : ExperimentInfo {
  std::vector<JobSpec> jobs{};
};

struct PreparedExperiment : ExperimentInfo {
  std::vector<PreparedJob> jobs{};
};

/// All of a job's blocks, merged.
struct JobResult : BlockResult {
  PreparedJob job;
  bool is_graded = false;      ///< False without a grader, or if grading crashed.
  std::string grading_note{};  ///< The job's note, extended by failures during its runs.
};

struct StudyResult : ExperimentInfo {
  std::vector<JobResult> results{};
  double prepare_seconds = 0, run_seconds = 0;
  /// Under MPI: the blocks that each rank from 1 on evaluated, and the time spent merging them.
  std::vector<std::int64_t> remote_block_counts{};
  double coordinator_seconds = 0;

  /// Lists failed jobs first, and then diverged runs and unsolved models.
  [[nodiscard]] std::vector<std::string> describe_failures() const {
    std::vector<std::string> messages;
    for (const FailedJob& failed : failed_jobs)
      messages.push_back(failed.failure.describe(failed.job));
    for (const JobResult& result : results) {
      const PreparedJob& job = result.job;
      if (const auto& diverged = result.diverged; !diverged.empty()) {
        messages.push_back(text(job.label, ": ", diverged.size(), " of ", job.run_count,
                                " runs diverged; run ", diverged[0].run, " did at step ",
                                diverged[0].step));
      }
      if (job.solution == nullptr) continue;
      if (const auto error = job.solution->find_error(job.problem().spaces()))
        messages.push_back(job.label + ": " + *error);
    }
    return messages;
  }
};

}  // namespace rlhost::framework
