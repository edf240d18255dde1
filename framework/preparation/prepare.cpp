#include "framework/preparation/prepare.hpp"

#include <algorithm>
#include <format>
#include <map>
#include <tuple>

#include "framework/base/services.hpp"
#include "framework/grading/budget.hpp"
#include "framework/grading/grader.hpp"
#include "framework/grading/isolation.hpp"
#include "framework/preparation/memory_estimator.hpp"
#include "framework/solving/state_list.hpp"

namespace rlhost::framework {
namespace {

class JobPreparer {
 public:
  JobPreparer(const std::vector<JobSpec>& jobs, const CrashHistory& crash_history)
      : budget_(jobs), crash_history_(crash_history) {}

  /// Does everything except a planner's own solve.
  PreparedJob prepare(const JobSpec& spec) {
    PreparedJob job{spec};
    if (job.agent->policy() != nullptr) job.agent->policy()->prepare();
    if (job.agent->is_learner()) {
      std::tie(job.grader, job.grading_note) = make_grader(spec);
      job.states = select_states(spec, job.grader.get());
    } else {
      job.states = get_planner_model(*job.agent, get_first_seed(job));
    }
    return job;
  }

 private:
  using GraderAndNote = std::pair<std::shared_ptr<const Grader>, std::string>;

  static std::uint64_t get_first_seed(const JobSpec& job) {
    return derive_stream_seed(job.seed, 0, StreamRole::environment);
  }
  static GraderAndNote skip_grading(const std::string& cause) {
    return {nullptr, "not graded, as " + cause};
  }

  GraderAndNote make_grader(const JobSpec& job) {
    const GradingSpec& spec = job.grading;
    const bool uses_simulator = job.agent->needs(RLHOST_NEEDS_SIMULATOR);
    const bool has_budget = !spec.is_explicit;
    if (spec.planner_error) return skip_grading(*spec.planner_error);
    if (spec.planner == nullptr) {
      if (spec.run_count == 0 || has_budget || job.agent->tables.readable == 0) return {};
      return skip_grading(
          uses_simulator ? "a search is graded only on a fixed model with one player and no horizon"
                         : "its problem has no exact answer to grade against");
    }
    if (uses_simulator && has_budget)
      return skip_grading("that takes a search from every state; \"grading\": true asks for it");
    const Environment& environment = *spec.planner->problem().environment;
    const SharedModel model =
        has_budget ? environment.try_get_model(get_first_seed(job), budget_.get_max_model_bytes())
                   : environment.get_initial_model(get_first_seed(job));
    if (model == nullptr || (has_budget && !budget_.covers_model(job, *model)))
      return skip_grading(
          "the model is too large for a study of this size; \"grading\": true asks for it");

    const auto [entry, is_new] = references_.try_emplace(make_reference_key(job));
    auto& reference = entry->second;
    if (is_new) {
      const std::int64_t work_limit =
          has_budget ? budget_.compute_reference_work_limit(job, *model) : 0;
      const auto status = try_grading({WorkStage::prepare_grader, job.id}, crash_history_, [&] {
        reference = std::make_shared<const Reference>(job, model, work_limit);
      });
      if (!status) reference = std::unexpected(status.error());
    }
    if (!reference) return skip_grading(reference.error());

    Grader grader{std::min(spec.run_count,
                           has_budget ? budget_.compute_run_count(job, *model) : job.run_count),
                  *reference, has_budget ? budget_.compute_run_work_limit(job, *model) : 0};
    if (const CrashRecord* crash = find_grading_crash(crash_history_, job.id, WorkStage::grade_run))
      grader.crash = crash->describe();
    const std::string note =
        std::format("only the first {} runs are graded, to save time; \"grading\": true grades all",
                    grader.run_count);
    return {std::make_shared<Grader>(grader),
            has_budget && grader.run_count < job.run_count ? note : ""};
  }

  [[nodiscard]] StateList select_states(const JobSpec& job, const Grader* grader) const {
    constexpr std::int64_t max_pair_count = 1 << 24;
    const Spaces& spaces = job.problem().spaces();
    if (job.agent->needs(RLHOST_NEEDS_SIMULATOR))
      return grader != nullptr ? grader->reference->solution().model : nullptr;
    if (job.agent->tables.readable == 0) return nullptr;
    if (uses_sample_grid(spaces)) return make_sample_states(spaces);
    if (spaces.actions() == 0 || !spaces.vector().empty()) return nullptr;
    if (!job.environment().varies()) {
      if (SharedModel model = job.environment().try_get_model(0, budget_.get_max_model_bytes()))
        return model;
    }
    if (spaces.states() <= max_pair_count / spaces.actions())
      return make_full_state_list(spaces.states(), spaces.actions());
    log_warning(std::format("{}: its tables are not kept, as they have over {} entries", job.label,
                            max_pair_count));
    return nullptr;
  }

  GradingBudget budget_;
  const CrashHistory& crash_history_;
  /// Errors are cached too, so that a sweep does not repeat a failing solve for each job.
  std::map<ReferenceKey, std::expected<std::shared_ptr<const Reference>, std::string>> references_;
};

PreparedJob add_solution(PreparedJob job) {
  job.solution = std::make_shared<Solution>(solve(*job.agent, job.states));
  // An episode of a policy without a finite value might never terminate.
  if (job.solution->find_unbounded_start_state() >= 0 && job.budget.counts_episodes &&
      job.problem().step_limit == 0)
    job.budget.count = 0;
  return job;
}

/// Jobs with equal keys are assumed to have models and tables of equal size.
auto make_size_key(const JobSpec& job) {
  const Spaces& spaces = job.problem().spaces();
  return std::tuple(job.agent_label, job.environment().name(), spaces.states(), spaces.actions());
}

}  // namespace

PreparedExperiment prepare_experiment(const ExperimentSpec& spec, const FailureHandling& handling) {
  PreparedExperiment experiment{spec};
  if (spec.jobs.empty()) return experiment;
  const auto try_prepare = [&](const JobSpec& job, const std::function<void()>& function) {
    const auto status = try_job_stage(job, WorkStage::prepare, handling, function);
    if (!status) experiment.failed_jobs.push_back(make_failed_job(job, status.error()));
  };
  JobPreparer preparer(spec.jobs, handling.crash_history);
  std::map<decltype(make_size_key(spec.jobs[0])), std::vector<const JobSpec*>> uncounted;
  for (const JobSpec& job : spec.jobs) uncounted[make_size_key(job)].push_back(&job);
  MemoryEstimator memory;
  std::vector<PreparedJob> unsolved;
  for (const JobSpec& job : spec.jobs) {
    try_prepare(job, [&] {
      const PreparedJob& prepared = unsolved.emplace_back(preparer.prepare(job));
      // Jobs with equal keys reuse the first one's size, so that a long sweep is rejected early.
      for (const JobSpec* similar : std::exchange(uncounted[make_size_key(job)], {}))
        memory.add_job(*similar, prepared.states.get(), prepared.grading_note.empty());
      memory.check_limit(job);
    });
  }
  // Solving is slowest, so it starts only when the whole study is known to fit.
  for (PreparedJob& job : unsolved) {
    if (job.agent->is_learner()) {
      experiment.jobs.push_back(std::move(job));
    } else {
      try_prepare(job, [&] { experiment.jobs.push_back(add_solution(job)); });
      memory.check_limit(job);
    }
  }
  return experiment;
}

}  // namespace rlhost::framework
