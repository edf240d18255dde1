// A planner: an agent that solves a model. The host simulates the resulting policy.
//
// Required member, which several threads may call at once:
//   void plan(const PlanRequest&, Solution&) const;
// Optional members:
//   void prepare(const Task&);                 throws Invalid to reject the task
//   std::uint64_t model_options() const;       RLHOST_MODEL_MOMENTS
//
// Optional in `plan`:
//   - Count work in `solution.work`. If `request.work_limit` is positive, stop soon after reaching
//     it, with `converged` = 0, a valid `error_bound` and `work` >= `work_limit`. Count operations,
//     not time, so that the result is reproducible.
//   - If `solution.progress` is not null, call it with `solution.self`, the method, the iteration
//     and the current bound. It is cheap, and only the thread that called `plan` may call it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <span>

#include <rlhost/abi.h>
#include <rlhost/detail/agent.hpp>
#include <rlhost/model.hpp>
#include <rlhost/task.hpp>

namespace rlhost {

struct PlanRequest {
  Model model;
  rlhost_criterion criterion;
  /// [stage][pair] probabilities of the policy that a PolicyChoice parameter names, with one stage
  /// unless it depends on the time. Empty if there is none.
  std::span<const double> policy;
  Spaces spaces;  ///< Provides the state names for messages.
  Host host;
  std::int64_t work_limit = 0;  ///< As in rlhost_plan_request; 0 is no limit.
};

/// Its members are described in abi.h.
using Solution = rlhost_solution;

inline void name_method(Solution& solution, const char* method) {
  std::snprintf(solution.method, sizeof solution.method, "%s", method);
}

namespace detail {

template <class T>
class Planner final : public Agent {
 public:
  Planner(T planner, Task task) : planner_(std::move(planner)), task_(std::move(task)) {
    if constexpr (RLHOST_HAS(T, prepare)) planner_.prepare(task_);
    std::uint64_t options = 0;
    if constexpr (RLHOST_HAS(T, model_options)) options = planner_.model_options();
    add_extension(RLHOST_PLAN_EXTENSION,
                  rlhost_plan_extension{sizeof(rlhost_plan_extension), options, plan});
  }

 private:
  static rlhost_status plan(void* self, const rlhost_plan_request* request,
                            rlhost_solution* solution, rlhost_error* error) {
    return translate_exceptions(error, [&] {
      const auto& adapter = static_cast<Planner&>(from_self(self));
      const rlhost_plan_request request_copy = copy_sized_struct(request);
      const Model model(*request_copy.model);
      const std::size_t policy_size =
          request_copy.policy == nullptr ? 0 : request_copy.policy_stages * model.pairs();
      Solution solution_copy = copy_sized_struct(solution);
      adapter.planner_.plan({model,
                             request_copy.criterion,
                             {request_copy.policy, policy_size},
                             adapter.task_,
                             adapter.task_.host,
                             request_copy.work_limit},
                            solution_copy);
      solution_copy.size = solution->size;
      std::memcpy(solution, &solution_copy,
                  std::min<std::size_t>(solution_copy.size, sizeof solution_copy));
    });
  }

  T planner_;
  Task task_;
};

}  // namespace detail
}  // namespace rlhost
