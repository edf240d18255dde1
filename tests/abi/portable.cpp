// This plugin is built by the project's compiler, and by clang with libc++. It exercises what
// differs most between toolchains: samplers, elementary functions, strings and exceptions.
#include <algorithm>
#include <stdexcept>

#include <rlhost/abi_layout.h>
#include <rlhost/plugin.hpp>

namespace {

struct Orchard {
  static constexpr auto name = "orchard";
  static constexpr auto help = "Pick the fruit, or let more of it ripen";
  struct State {
    int ripe;
  };

  int trees = 6;
  std::string failure;

  void declare(rlhost::Parameters& p) {
    p.add("trees", trees, "The maximum number of ripe fruits").range(1, 100);
    p.add("failure", failure, "The exception to throw: invalid, library or threads");
  }
  [[nodiscard]] rlhost::Description describe(const rlhost::Host& host) const {
    if (failure == "invalid")
      throw rlhost::Invalid("failure", rlhost::text("rejected with trees = ", trees));
    if (failure == "library") static_cast<void>(failure.at(100));
    host.parallel_for(8, 1, [&](std::int64_t begin, std::int64_t /*end*/) {
      if (failure == "threads" && begin >= 3)
        throw rlhost::Invalid(rlhost::text("failed in chunk ", begin));
    });
    return {.factors = {{"ripe", 0, trees}}, .actions = {"wait", "pick"}, .discount = 0.95};
  }
  static void start(rlhost::Outcomes<State>& out) { out.add(1, {0}); }
  void outcomes(State s, int action, rlhost::Outcomes<State>& out) const {
    const double end_probability = 1 - rlhost::exp(-0.03 * (1 + s.ripe));
    out.end(end_probability, 0);
    if (action == 1)
      return out.add(1 - end_probability, {0}, rlhost::Reward::normal(s.ripe * s.ripe, 2));
    out.add(1 - end_probability, {std::min(s.ripe + 1, trees)}, rlhost::Reward::binomial(3, 0.1));
  }
};

struct NoisyQ {
  static constexpr auto name = "noisy_q";
  static constexpr auto help = "Q-learning that explores by noise";

  double discount = 1;
  int actions = 0;
  std::vector<double> q;

  void prepare(rlhost::Task& task) {
    discount = task.discount;
    actions = task.actions();
    q = task.action_table();
  }
  int act(const rlhost::Observation& observation, rlhost::Random& random) const {
    int best = 0;
    double best_score = -rlhost::infinity;
    for (int a = 0; a < actions; ++a) {
      const double noise = random.normal();
      const double score = q[observation.state * actions + a] + noise * random.gamma(1.5);
      if (observation.legal(a) && score > best_score) best = a, best_score = score;
    }
    return best;
  }
  void learn(const rlhost::Transition& t, rlhost::Random& /*random*/) {
    const rlhost::Row next{&q[t.next.state * actions], actions};
    const double next_value = t.terminated ? 0 : rlhost::row_max(next, t.next.legal);
    double& value = q[t.state * actions + t.action];
    value += 0.1 * (t.reward + discount * next_value - value);
  }
  void action_values(const rlhost::Observation& observation, std::span<double> out) const {
    std::copy_n(&q[observation.state * actions], actions, out.begin());
  }
};

}  // namespace

RLHOST_PLUGIN(Orchard, NoisyQ)
