// An `auto` planner with a different fault under each criterion, for the tests of the process pool.
#include <algorithm>
#include <cstdlib>

#include <unistd.h>

#include <rlhost/agent.hpp>

namespace {

struct FaultyPlanner {
  static constexpr auto name = "auto";
  static constexpr auto help = "Exits, hangs, fails or returns wrong values";

  void plan(const rlhost::PlanRequest& request, rlhost::Solution& solution) const {
    if (request.criterion.horizon > 0) throw std::runtime_error("deliberate error");
    if (request.criterion.average != 0) std::_Exit(3);
    // getpid has a side effect, so the loop is not removed.
    while (request.criterion.discount == 1) getpid();
    std::fill_n(solution.values, request.model.states, -1);
    solution.error_bound = 0;
    solution.converged = 1;
  }
};

}  // namespace

RLHOST_PLUGIN(FaultyPlanner)
