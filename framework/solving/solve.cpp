#include "framework/solving/solve.hpp"

#include <chrono>
#include <cmath>
#include <ranges>

#include "framework/base/error.hpp"
#include "framework/base/services.hpp"
#include "framework/solving/progress.hpp"

namespace rlhost::framework {
namespace {

class SolutionPolicy final : public Policy {
 public:
  SolutionPolicy(SharedSolution solution, const Spaces& spaces)
      : solution_(std::move(solution)), spaces_(spaces) {}

  void get_probabilities(const rlhost_batch& batch, std::int64_t lane, std::int64_t time,
                         double* out) const override {
    const Model& model = *solution_->model;
    const std::int64_t s = model.find(batch.state[lane]);
    const std::int64_t stage =
        is_time_dependent() ? std::min(time, solution_->criterion.horizon - 1) : 0;
    const int action = s < 0 ? -1 : solution_->actions[stage * model.states + s];
    if (action < 0 || action >= spaces_.actions()) {
      throw InputError("the planner's model has no action for the state " +
                       spaces_.state_name(batch.state[lane]));
    }
    std::fill_n(out, spaces_.actions(), 0.0);
    out[action] = 1;
  }
  [[nodiscard]] bool is_time_dependent() const override { return solution_->criterion.horizon > 1; }

 private:
  SharedSolution solution_;
  Spaces spaces_;
};

void allocate_solution(Solution& solution, const Node& node) {
  const Model& model = *solution.model;
  const std::int64_t stage_count = std::max<std::int64_t>(solution.criterion.horizon, 1);
  const double bytes = 12 * static_cast<double>(stage_count) * static_cast<double>(model.states);
  const auto limit = static_cast<double>(get_host_services().memory_limit);
  if (bytes > limit) {
    node.fail(std::format(
        "a solution for {} stages of {} states would take about {} of memory, and the limit is {}",
        stage_count, model.states, format_bytes(bytes), format_bytes(limit)));
  }
  solution.values.resize(stage_count * model.states);
  solution.actions.resize(stage_count * model.states, -1);
  solution.action_values.resize(model.pairs());
  solution.tied.resize(model.pairs());
  if (solution.criterion.average != 0) solution.gains.resize(model.states);
}

rlhost_solution make_solution_view(Solution& solution) {
  rlhost_solution out{};
  out.size = sizeof out;
  out.values = solution.values.data();
  out.actions = solution.actions.data();
  out.action_values = solution.action_values.data();
  out.tied = solution.tied.data();
  out.gains = solution.criterion.average != 0 ? solution.gains.data() : nullptr;
  out.self = &solution;
  out.iterate = [](void* self, std::int64_t iteration, const double* values,
                   const std::int32_t* actions) noexcept {
    Solution& target = *static_cast<Solution*>(self);
    const std::int64_t states = target.model->states;
    target.iterates.push_back({iteration,
                               {values, values + states},
                               {actions, actions == nullptr ? nullptr : actions + states}});
  };
  out.column = [](void* self, const char* name, const double* values) noexcept {
    Solution& target = *static_cast<Solution*>(self);
    target.columns.push_back({name, {values, values + target.model->states}});
  };
  if (SolveProgress::get_current() != nullptr) {
    out.progress = [](void* /*self*/, const char* method, std::int64_t iteration,
                      double error_bound) noexcept {
      if (SolveProgress* progress = SolveProgress::get_current())
        progress->set_report(method, iteration, error_bound);
    };
  }
  return out;
}

/// A solve that is limited to about 10 s of work gets the watchdog's default timeout.
CallKind get_plan_call_kind(std::int64_t work_limit) {
  return work_limit > 0 && work_limit <= 5'000'000'000 ? CallKind::limited_plan : CallKind::plan;
}

}  // namespace

double Solution::get_nonterminal_start_value() const {
  const std::vector<double>& state_values = criterion.average != 0 ? gains : values;
  // Extended precision keeps the rounding over millions of start states within the error bound.
  long double sum = 0;
  long double mass = 0;
  for (std::int64_t s = 0; s < model->states; ++s) {
    if (model->start[s] > 0) sum += static_cast<long double>(model->start[s]) * state_values[s];
    mass += model->start[s];
  }
  return mass > 0 ? static_cast<double>(sum / mass) : 0;
}

double Solution::get_start_value() const {
  return (criterion.average != 0 ? 0 : model->start_reward) +
         (1 - model->start[model->states]) * get_nonterminal_start_value();
}

std::int64_t Solution::find_unbounded_start_state() const {
  for (std::int64_t s = 0; s < model->states; ++s) {
    if (model->start[s] > 0 && !std::isfinite(values[s])) return s;
  }
  return -1;
}

std::optional<std::string> Solution::find_error(const Spaces& spaces) const {
  const std::int64_t state = find_unbounded_start_state();
  if (state < 0 && converged) return std::nullopt;
  if (state < 0 || (is_total_reward(criterion) && !std::isfinite(error_bound)))
    return text("did not converge: the error bound is ", state < 0 ? error_bound : infinity);
  const std::string name = spaces.state_name(model->observation[state]);
  if (!is_total_reward(criterion))
    return std::format("the value of the state '{}' overflows a double; scale the rewards down",
                       name);
  const char* cause = values[state] > 0   ? "a positive-reward cycle is reachable from it"
                      : values[state] < 0 ? "it may incur costs indefinitely"
                                          : "its total reward does not converge";
  return std::format(
      "the state '{}' has no finite value, as {}; use a discount below 1, a horizon or the average "
      "reward",
      name, cause);
}

std::span<const double> Solution::find_column(const std::string& name) const {
  const auto found = std::ranges::find(columns, name, &Column::name);
  return found == columns.end() ? std::span<const double>() : found->values;
}

std::vector<double> Solution::make_policy_table(std::span<const std::uint8_t> shared) const {
  const std::int64_t stage_count = std::max<std::int64_t>(criterion.horizon, 1);
  std::vector<double> table(stage_count * model->pairs());
  for (std::int64_t stage = 0; stage < stage_count; ++stage) {
    for (std::int64_t s = 0; s < model->states; ++s) {
      const auto is_chosen = [&](std::int64_t pair) {
        return model->action[pair] == actions[stage * model->states + s] ||
               (!shared.empty() && stage == 0 && shared[pair] != 0);
      };
      const auto pairs = std::views::iota(model->first_pair[s], model->first_pair[s + 1]);
      const auto count = static_cast<int>(std::ranges::count_if(pairs, is_chosen));
      for (const std::int64_t pair : pairs) {
        if (is_chosen(pair)) table[stage * model->pairs() + pair] = 1.0 / count;
      }
    }
  }
  return table;
}

Solution solve(const Agent& planner, SharedModel model, std::span<const double> policy,
               std::int64_t work_limit) {
  const rlhost_plan_extension& plan = require_extension(planner.plan);
  Solution solution;
  solution.model = std::move(model);
  solution.criterion = planner.problem().criterion;
  allocate_solution(solution, planner.entry());
  rlhost_solution out = make_solution_view(solution);
  const rlhost_plan_request request{
      .size = sizeof(rlhost_plan_request),
      .model = solution.model.get(),
      .criterion = solution.criterion,
      .policy = policy.empty() ? nullptr : policy.data(),
      .policy_stages = policy.empty() ? 0 : std::ssize(policy) / solution.model->pairs(),
      .work_limit = work_limit};
  const auto begin = std::chrono::steady_clock::now();
  SolveProgress* const progress = SolveProgress::get_current();
  try {
    call_plugin(planner.plugin_id(), get_plan_call_kind(work_limit), plan.plan, planner.self(),
                &request, &out);
  } catch (const PluginError& error) {
    if (progress != nullptr) progress->clear_report();
    planner.fail(error);
  }
  if (progress != nullptr) progress->clear_report();
  solution.seconds =
      std::chrono::duration<double>(std::chrono::steady_clock::now() - begin).count();
  solution.error_bound = out.error_bound;
  solution.converged = out.converged != 0;
  solution.evaluated = out.evaluated != 0;
  solution.iterations = out.iterations;
  solution.work = out.work;
  solution.method.assign(out.method, strnlen(out.method, sizeof out.method));
  return solution;
}

Solution solve(const Agent& planner, SharedModel model) {
  std::vector<double> table;
  if (const SharedPolicy& policy = planner.policy()) {
    table = tabulate_policy(*policy, planner.problem().spaces(), *model,
                            get_stage_count(*policy, planner.problem().criterion, planner.entry()));
  }
  Solution solution = solve(planner, std::move(model), table);
  if (solution.evaluated) solution.evaluated_policy = std::move(table);
  return solution;
}

SharedModel get_planner_model(const Agent& planner, std::uint64_t seed) {
  const std::uint64_t options = require_extension(planner.plan).model_options;
  return planner.problem().environment->get_initial_model(seed, options);
}

SharedPolicy get_planner_policy(const Agent& planner, const SharedSolution& solution) {
  if (solution->evaluated) return planner.policy();
  return std::make_shared<SolutionPolicy>(solution, planner.problem().spaces());
}

std::int64_t get_stage_count(const Policy& policy, const rlhost_criterion& criterion,
                             const Node& node) {
  if (!policy.is_time_dependent()) return 1;
  if (criterion.horizon == 0)
    node.fail("the policy is time-dependent, so the problem needs a horizon");
  return criterion.horizon;
}

}  // namespace rlhost::framework
