// A two-step episode with a real-valued observation and no discrete states. It starts at time 0
// with x uniform in [0, 1]. The first reward is x for either action. At time 1, the reward is x for
// the action "x" and 1 − x for "rest".
#include <rlhost/plugin.hpp>

namespace {

struct TwoHalves {
  static constexpr auto name = "two_halves";
  static constexpr auto help = "Choose the larger part of a random cut";

  double x = 0, time = 0;

  static rlhost::Description describe() {
    return {.vector = {{"x", 0, 1}, {"time", 0, 1}}, .actions = {"x", "rest"}};
  }
  void reset(rlhost::Random& random) {
    x = random.uniform();
    time = 0;
  }
  rlhost::Step step(int action, rlhost::Random& /*random*/) {
    if (time++ == 0) return {.reward = x};
    return {.reward = action == 0 ? x : 1 - x, .terminated = true};
  }
  void observe(std::span<double> out) const {
    out[0] = x;
    out[1] = time > 0 ? 1 : 0;
  }
};

}  // namespace

RLHOST_PLUGIN(TwoHalves)
