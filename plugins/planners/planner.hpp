// The parameters that planners share.
#pragma once

#include <functional>

#include <rlhost/agent.hpp>

#include "plan_call.hpp"

namespace planners {

/// Sees each iterate, and returns whether to go on.
using Observer = std::function<bool(const Answer&)>;

struct Planner {
  double tolerance = 1e-6;

  void declare(rlhost::Parameters& p) {
    p.add("tolerance", tolerance,
          "The error allowed in any value or gain; 0 asks for the least that can be certified")
        .at_least(0);
  }
};

struct RecordingPlanner : Planner {
  Index record = 0;

  void declare(rlhost::Parameters& p) {
    Planner::declare(p);
    p.add("record", record, "Keep the iterates up to this one, for plots").range(0, 100'000);
  }

  /// Passes iterates to the host, and stops a method once it has made `limit` iterations.
  [[nodiscard]] Observer make_observer(const PlanCall& call, Index limit = INT64_MAX) const {
    return [this, &mdp = call.mdp, &solution = call.solution, limit](const Answer& answer) {
      if (record > 0 && answer.iterations <= record && solution.iterate != nullptr) {
        const Index iterate_count = answer.iterations + 1;
        const double bytes =
            mdp.get_byte_count() + 12 * static_cast<double>(iterate_count * mdp.states);
        mdp.host.require_memory(bytes, rlhost::text("to `record` ", iterate_count, " iterates"));
        Vector values(mdp.states);
        std::vector<std::int32_t> actions(mdp.states);
        write_stage(mdp, answer, values.data(), actions.data());
        solution.iterate(solution.self, answer.iterations, values.data(), actions.data());
      }
      return answer.iterations < limit;
    };
  }
};

struct IterativePlanner : RecordingPlanner {
  Index max_iterations = 1'000'000;

  void declare(rlhost::Parameters& p) {
    RecordingPlanner::declare(p);
    p.add("max_iterations", max_iterations, "Stop here, and report the bound that was reached")
        .at_least(1);
  }
};

}  // namespace planners
