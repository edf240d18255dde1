// The problem of garnet.hpp, written as a plugin author would: by its outcomes.
#include "garnet.hpp"

#include <rlhost/environment.hpp>

namespace {

struct Garnet {
  static constexpr auto name = "garnet";
  static constexpr auto help = "A random MDP";
  using State = std::int64_t;

  std::int64_t states = 100;
  int actions = 4;
  double first_end = 0.02, later_end = 0.02;

  void declare(rlhost::Parameters& p) {
    p.add("states", states, "The number of states").range(1, 1e9);
    p.add("actions", actions, "The number of actions").range(1, 1000);
    p.add("first_end", first_end, "The chance that a step from state 0 is the last").range(0, 1);
    p.add("later_end", later_end, "The same for other states").range(0, 1);
  }

  [[nodiscard]] rlhost::Description describe() const {
    return {.factors = {{"state", states}},
            .actions = rlhost::numbered(1, actions),
            .discount = garnet::discount};
  }

  static void start(rlhost::Outcomes<State>& out) { out.add(1, 0); }

  void outcomes(State state, int action, rlhost::Outcomes<State>& out) const {
    const double ends = state == 0 ? first_end : later_end;
    for (const int coin : {0, 1}) {
      const auto [next, reward] = garnet::arrive(state * actions + action, coin, states);
      out.add((1 - ends) / 2, next, reward);
    }
    out.end(ends, 0);
  }
};

}  // namespace

RLHOST_PLUGIN(Garnet)
