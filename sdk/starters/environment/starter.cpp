// A ladder with a prize on each rung. Stop and keep the rung's number, or climb and risk a fall.
//
// A finite problem lists its outcomes; simulation, the model, play and plots are derived from them.
// <rlhost/outcomes.hpp> lists the optional members, and <rlhost/simulator.hpp> is for a problem
// that can only be stepped.
#include <rlhost/environment.hpp>

namespace {

struct Starter {
  static constexpr auto name = "starter";
  static constexpr auto help = "Climb for a prize, or keep what you have";

  struct State {
    int rung;  // An int for each factor.
  };
  enum Action { stop, climb };

  int rungs = 5;
  double grip = 0.9;

  void declare(rlhost::Parameters& p) {
    p.add("rungs", rungs, "The height of the ladder").range(1, 1000);
    p.add("grip", grip, "The probability that a climb succeeds").range(0, 1);
  }

  rlhost::Description describe() const {
    return {.factors = {{"rung", 0, rungs}}, .actions = {"stop", "climb"}, .discount = 1};
  }

  void start(rlhost::Outcomes<State>& out) const { out.add(1, {.rung = 0}); }

  bool legal(State state, int action) const { return action == stop || state.rung < rungs; }

  // out.add(probability, next state, reward) continues; out.end(probability, reward) terminates.
  void outcomes(State state, int action, rlhost::Outcomes<State>& out) const {
    if (action == stop) return out.end(1, state.rung);
    out.add(grip, {.rung = state.rung + 1}, 0);
    out.end(1 - grip, 0);
  }
};

}  // namespace

RLHOST_PLUGIN(Starter)
