// Replaces the default planner, and fails on request. It solves only models whose episodes have
// one step. The host configures it without parameters, so it reads environment variables:
//
//   MOCK_FAULT  how it fails: see inject_fault
//   MOCK_CALL   where: "configure", "optimum", "policy", or "first_action" for a policy that
//               always takes the model's first pair
//   MOCK_LOG    a file that gets the line "optimum|policy WORK_LIMIT" for each call
#include <atomic>
#include <chrono>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <thread>

#include <rlhost/plugin.hpp>

namespace {

using namespace std::chrono_literals;

std::string get_variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

void solve_one_step(const rlhost::PlanRequest& request, rlhost::Solution& solution) {
  const rlhost::Model& model = request.model;
  for (std::int64_t s = 0; s < model.states; ++s) {
    if (model.terminal(s)) continue;
    const std::int64_t first = model.first_pair[s];
    const std::int64_t last = model.first_pair[s + 1];
    const auto best = std::max_element(model.reward + first, model.reward + last) - model.reward;
    solution.actions[s] = model.action[best];
    solution.values[s] = request.policy.empty() ? model.reward[best] : 0;
    for (std::int64_t pair = first; pair < last; ++pair) {
      solution.action_values[pair] = model.reward[pair];
      solution.tied[pair] = model.reward[pair] == model.reward[best] ? 1 : 0;
      if (!request.policy.empty()) solution.values[s] += request.policy[pair] * model.reward[pair];
    }
  }
  solution.evaluated = request.policy.empty() ? 0 : 1;
  solution.converged = 1;
}

void inject_fatal_fault(const std::string& fault) {
  if (fault == "throw") throw std::runtime_error("injected exception");
  static std::atomic<int> call_count = 0;
  if (fault == "throw_after_first" && ++call_count > 1) throw std::runtime_error("second call");
  if (fault == "abort") std::abort();
  if (fault == "abort_once" && std::filesystem::create_directory("aborted")) std::abort();
  while (fault == "hang") std::this_thread::sleep_for(1s);
  if (fault == "race") {
    static std::atomic<int> caller_count = 0;
    if (++caller_count > 1) std::abort();
    std::this_thread::sleep_for(2ms);
    --caller_count;
  }
}

void inject_fault(const std::string& fault, const rlhost::PlanRequest& request,
                  rlhost::Solution& solution) {
  inject_fatal_fault(fault);
  if (fault == "memory") request.host.require_memory(1e18, "the mock's workspace");
  if (fault == "not_converged") solution.converged = 0;
  if (fault == "not_evaluated") solution.evaluated = 0;
  if (fault == "nan") std::fill_n(solution.values, request.model.states, NAN);
  if (fault == "work_limit" && request.work_limit > 0) {
    solution.converged = 0;
    solution.work = request.work_limit;
  }
  // Reports progress until a file named `release` exists.
  while (fault == "wait" && !std::filesystem::exists("release")) {
    if (solution.progress != nullptr) solution.progress(solution.self, "mock method", 42, 0.125);
    std::this_thread::sleep_for(1ms);
  }
}

struct MockPlanner {
  static constexpr auto name = "auto";
  static constexpr auto help = "Solves one-step episodes, and fails on request";

  rlhost::PolicyChoice policy{""};

  void declare(rlhost::Parameters& p) { p.add("policy", policy, "A policy to evaluate"); }
  static void prepare(const rlhost::Task& /*task*/) {
    if (get_variable("MOCK_CALL") == "configure") inject_fatal_fault(get_variable("MOCK_FAULT"));
  }
  static void plan(const rlhost::PlanRequest& request, rlhost::Solution& solution) {
    const std::string kind = request.policy.empty() ? "optimum" : "policy";
    std::ofstream(get_variable("MOCK_LOG"), std::ios::app)
        << rlhost::text(kind, " ", request.work_limit, "\n");
    solve_one_step(request, solution);
    const std::string call = get_variable("MOCK_CALL");
    if (call == kind || (call == "first_action" && kind == "policy" && request.policy[0] == 1))
      inject_fault(get_variable("MOCK_FAULT"), request, solution);
  }
};

}  // namespace

RLHOST_PLUGIN(MockPlanner)
