#include "planner_library.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <ctime>
#include <filesystem>
#include <memory>
#include <stdexcept>
#include <utility>

#include <dlfcn.h>

namespace planner_tests::structured {
namespace {

/// The ABI allows any order. The reverse one exposes a dependence between chunks.
void run_in_reverse_order(std::int64_t count, void (*work)(void*, std::int64_t), void* data) {
  for (std::int64_t i = count - 1; i >= 0; --i) work(data, i);
}

/// Of the current solve. The ABI's log function has no argument that could carry it.
thread_local std::vector<std::string> log_messages;

void record_log(std::int32_t /*level*/, const char* message) { log_messages.emplace_back(message); }

void print_log(std::int32_t level, const char* message) {
  record_log(level, message);
  std::printf("  log: %s\n", message);
  std::fflush(stdout);
}

const rlhost_plugin* load_plugin(const std::string& path) {
  void* library = dlopen(std::filesystem::absolute(path).c_str(), RTLD_NOW | RTLD_LOCAL);
  void* entry = library != nullptr ? dlsym(library, "rlhost_plugin_entry") : nullptr;
  if (entry == nullptr) throw std::runtime_error(dlerror());
  const rlhost_plugin* plugin = reinterpret_cast<decltype(&rlhost_plugin_entry)>(entry)();
  if (plugin == nullptr) throw std::runtime_error("rlhost_plugin_entry returned NULL in " + path);
  return plugin;
}

const rlhost_agent_type& find_agent_type(const rlhost_plugin& plugin, const std::string& name) {
  for (const auto* type = plugin.agents; type != nullptr && *type != nullptr; ++type) {
    if (name == (*type)->name) return **type;
  }
  throw std::runtime_error("the library has no agent type '" + name + "'");
}

std::vector<rlhost_value> make_parameter_values(const rlhost_agent_type& type,
                                                const SolveOptions& options) {
  std::vector<rlhost_value> values;
  for (const auto* declared = type.parameters; declared != nullptr && *declared != nullptr;
       ++declared) {
    values.push_back((*declared)->default_value);
    if (options.max_iterations > 0 && std::string_view((*declared)->name) == "max_iterations") {
      values.back().kind = RLHOST_INTEGER;
      values.back().number = static_cast<double>(options.max_iterations);
    }
    if (options.tolerance && std::string_view((*declared)->name) == "tolerance")
      values.back().number = *options.tolerance;
  }
  return values;
}

/// The description and task of a model. It holds pointers to its own members.
class ModelTask {
 public:
  ModelTask(const rlhost::Model& model, const rlhost_criterion& criterion)
      : factor_{"state", 0, model.states, nullptr} {
    const int action_count = *std::max_element(model.action, model.action + model.pairs()) + 1;
    for (int action = 0; action < action_count; ++action) names_.push_back(std::to_string(action));
    for (const std::string& name : names_) name_pointers_.push_back(name.c_str());
    name_pointers_.push_back(nullptr);
    description_.size = sizeof description_;
    description_.factor_count = 1;
    description_.factors = &factor_;
    description_.actions = name_pointers_.data();
    description_.criterion = criterion;
    task = {sizeof task, &description_, criterion, 0, nullptr, nullptr};
  }
  ModelTask(const ModelTask&) = delete;
  ModelTask& operator=(const ModelTask&) = delete;

  rlhost_task task{};

 private:
  rlhost_factor factor_;
  std::vector<std::string> names_;
  std::vector<const char*> name_pointers_;
  rlhost_description description_{};
};

PlannerResult call_plan(const rlhost_agent& agent, const rlhost_plan_request& request,
                        std::int64_t pair_count) {
  const auto* extension =
      static_cast<const rlhost_plan_extension*>(agent.extension(agent.self, RLHOST_PLAN_EXTENSION));
  const std::int64_t state_count = request.model->states;
  const std::int64_t value_count =
      std::max<std::int64_t>(request.criterion.horizon, 1) * state_count;
  const bool is_average = request.criterion.average != 0;
  // Invalid initial contents reveal an element that the planner does not write.
  std::vector<double> values(value_count, NAN), gains(state_count, NAN), action_values(pair_count);
  std::vector<std::int32_t> actions(value_count, -2);
  std::vector<std::uint8_t> tied(pair_count);
  rlhost_solution solution{};
  solution.size = sizeof solution;
  solution.values = values.data();
  solution.actions = actions.data();
  solution.action_values = action_values.data();
  solution.tied = tied.data();
  solution.gains = is_average ? gains.data() : nullptr;
  rlhost_error error{sizeof error, {}, {}};
  const std::clock_t start_time = std::clock();
  if (extension->plan(agent.self, &request, &solution, &error) != RLHOST_OK) {
    throw std::runtime_error(error.message);
  }
  const double cpu_seconds = static_cast<double>(std::clock() - start_time) / CLOCKS_PER_SEC;
  return {.values = std::move(is_average ? gains : values),
          .actions = std::move(actions),
          .error_bound = solution.error_bound,
          .converged = solution.converged != 0,
          .method = solution.method,
          .work = solution.work,
          .cpu_seconds = cpu_seconds,
          .log = std::exchange(log_messages, {})};
}

}  // namespace

PlannerLibrary::PlannerLibrary(const std::string& path, bool is_verbose)
    : is_verbose_(is_verbose), plugin_(load_plugin(path)) {}

PlannerResult PlannerLibrary::solve(const rlhost::Model& model, const rlhost_criterion& criterion,
                                    const SolveOptions& options) const {
  const rlhost_agent_type& type = find_agent_type(*plugin_, options.planner);
  const ModelTask model_task(model, criterion);
  const std::vector<rlhost_value> values = make_parameter_values(type, options);
  const rlhost_host host{sizeof host, options.memory_limit, is_verbose_ ? print_log : record_log,
                         run_in_reverse_order, nullptr};
  log_messages.clear();
  const rlhost_agent* agent = nullptr;
  rlhost_error error{sizeof error, {}, {}};
  if (type.configure(&host, values.data(), &model_task.task, &agent, &error) != RLHOST_OK) {
    throw std::runtime_error(error.message);
  }
  const std::unique_ptr<void, void (*)(void*)> owner(agent->self, agent->release);
  const bool has_policy = !options.policy.empty();
  return call_plan(*agent,
                   {.size = sizeof(rlhost_plan_request),
                    .model = &model,
                    .criterion = criterion,
                    .policy = has_policy ? options.policy.data() : nullptr,
                    .policy_stages = has_policy ? 1 : 0,
                    .work_limit = options.work_limit},
                   model.pairs());
}

}  // namespace planner_tests::structured
