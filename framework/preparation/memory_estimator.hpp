// Estimates the peak memory of a study, and rejects the study once that exceeds the limit.
#pragma once

#include <array>
#include <cstdint>
#include <set>
#include <utility>

#include "framework/base/platform.hpp"
#include "framework/experiment/job.hpp"

namespace rlhost::framework {

class MemoryEstimator {
 public:
  /// Adds a job and calls check_limit. `list` gives the size of its tables or solution, and is null
  /// if it has none or the size is unknown. `graded` is false if grading will be skipped.
  void add_job(const JobSpec& job, const Model* list, bool graded = true);

  /// Fails at the job's agent if the jobs so far exceed the limit. Allocations by plugins cannot be
  /// predicted, so the growth of the resident set since construction is included.
  void check_limit(const JobSpec& job) const;

 private:
  enum Category { runs, jobs, tables, kept, snapshots, stages, models, active_blocks, end };

  void add_results(const JobSpec& job);
  /// These return the additional bytes that a thread needs while it works on the job.
  double add_tables(const JobSpec& job, const Model& list, bool graded);
  double add_solution(const JobSpec& job, const Model& list);
  void add_model(const JobSpec& job, const Model& list);
  void add_blocks(std::int64_t count, double bytes);

  std::int64_t initial_resident_bytes_ = get_resident_memory();
  std::int64_t job_count_ = 0, solution_count_ = 0;
  std::array<double, end> bytes_{};
  std::multiset<double> largest_blocks_;  // One for each thread.
  std::set<const Environment*> environments_;
  std::set<std::pair<const Agent*, std::uint64_t>> graders_;  // A planner and a seed.
};

}  // namespace rlhost::framework
