#include "framework/experiment/failure.hpp"

#include "framework/base/error.hpp"

namespace rlhost::framework {

Failure Failure::from_current_exception(std::int64_t first_run, std::int64_t run_count) {
  try {
    throw;
  } catch (const InputError& error) {
    return {error.what(), first_run, run_count, true};
  } catch (const std::bad_alloc&) {
    return {"out of memory", first_run, run_count};
  } catch (const std::exception& error) {
    return {error.what(), first_run, run_count};
  }
}

std::string Failure::describe(const JobIdentity& job) const {
  const std::string runs =
      run_count == 0   ? "before any run"
      : run_count == 1 ? std::format("in run {}", first_run)
                       : std::format("in runs {} to {}", first_run, first_run + run_count - 1);
  return std::format("{} failed {}, with seed {}: {}", job.label, runs, job.seed, cause);
}

void Failure::raise(const JobIdentity& job) const {
  if (is_input_error) throw InputError(cause);
  throw std::runtime_error(describe(job));
}

std::expected<void, Failure> try_job_stage(const JobIdentity& job, WorkStage stage,
                                           const FailureHandling& handling,
                                           const std::function<void()>& function) {
  for (const CrashRecord& crash : handling.crash_history.get_records(job.id)) {
    if (crash.work.stage != stage) continue;
    Failure failure{crash.describe()};
    if (!handling.keep_going) failure.raise(job);
    return std::unexpected(std::move(failure));
  }
  try {
    const WorkItemScope scope({stage, job.id});
    function();
    return {};
  } catch (const InputError&) {
    throw;
  } catch (const std::exception&) {
    if (!handling.keep_going) throw;
    return std::unexpected(Failure::from_current_exception());
  }
}

}  // namespace rlhost::framework
