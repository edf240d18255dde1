// The benchmark's problems and learners as a plugin author would first write them: plain classes
// for one run, with no lanes and no compiled tables.
#include <algorithm>
#include <vector>

#include <rlhost/plugin.hpp>

namespace {

struct Cliff {
  static constexpr auto name = "plain_cliff";
  static constexpr auto help = "Cliff walking, stepped by hand";
  static constexpr int rows = 4;
  static constexpr int columns = 12;
  int row = 0, column = 0;

  static rlhost::Description describe() {
    return {.factors = {{"row", rows}, {"column", columns}},
            .actions = {"up", "down", "left", "right"}};
  }
  void reset(rlhost::Random& /*random*/) {
    row = rows - 1;
    column = 0;
  }
  rlhost::Step step(int action, rlhost::Random& /*random*/) {
    static constexpr std::array down{-1, 1, 0, 0};
    static constexpr std::array right{0, 0, -1, 1};
    row = std::clamp(row + down[action], 0, rows - 1);
    column = std::clamp(column + right[action], 0, columns - 1);
    if (row == rows - 1 && column > 0 && column < columns - 1) {
      column = 0;
      return {-100};
    }
    return {-1, state() == rows * columns - 1};
  }
  [[nodiscard]] std::int64_t state() const { return row * columns + column; }
};

struct Testbed {
  static constexpr auto name = "plain_testbed";
  static constexpr auto help = "The ten-armed testbed, stepped by hand";
  std::array<double, 10> means{};
  int best = 0, pulled = 0;

  static rlhost::Description describe() {
    return {.factors = {{"state", 1}},
            .actions = rlhost::numbered(1, 10),
            .discount = 0,
            .continuing = true,
            .varies_by_run = true,
            .metrics = {"optimal_action", "regret"}};
  }
  void begin_run(rlhost::Random& random) {
    for (double& mean : means) mean = random.normal();
    best = static_cast<int>(std::max_element(means.begin(), means.end()) - means.begin());
  }
  static void reset(rlhost::Random& /*random*/) {}
  rlhost::Step step(int arm, rlhost::Random& random) {
    pulled = arm;
    return {means[arm] + random.normal()};
  }
  static std::int64_t state() { return 0; }
  void measure(std::span<double> metrics) const {
    metrics[0] = pulled == best ? 1 : 0;
    metrics[1] = means[best] - means[pulled];
  }
};

struct Tabular {
  static constexpr double epsilon = 0.1;
  static constexpr double alpha = 0.5;
  int actions = 0;
  std::vector<double> q;

  void prepare(rlhost::Task& task) {
    actions = task.actions();
    q = task.action_table();
  }
  [[nodiscard]] rlhost::Row row(std::int64_t state) const { return {&q[state * actions], actions}; }
  std::int64_t act(const rlhost::Observation& seen, rlhost::Random& random) const {
    return rlhost::epsilon_greedy(row(seen.state), seen.legal, epsilon, random.bits());
  }
  void update(const rlhost::Transition& step, double ahead) {
    double& value = q[step.state * actions + step.action];
    value += alpha * (step.reward + (step.terminated ? 0 : ahead) - value);
  }
  void action_values(const rlhost::Observation& seen, std::span<double> out) const {
    std::copy_n(row(seen.state).values, actions, out.begin());
  }
};

struct QLearning : Tabular {
  static constexpr auto name = "plain_q_learning";
  static constexpr auto help = "Q-learning for one run";

  void learn(const rlhost::Transition& step, rlhost::Random& /*random*/) {
    update(step, rlhost::row_max(row(step.next.state), step.next.legal));
  }
};

struct Sarsa : Tabular {
  static constexpr auto name = "plain_sarsa";
  static constexpr auto help = "SARSA for one run";
  std::int64_t planned = 0;

  std::int64_t act(const rlhost::Observation& seen, rlhost::Random& random) const {
    return seen.first ? Tabular::act(seen, random) : planned;
  }
  void learn(const rlhost::Transition& step, rlhost::Random& random) {
    planned = Tabular::act(step.next, random);
    update(step, row(step.next.state).values[planned]);
  }
};

struct EpsilonGreedy : Tabular {
  static constexpr auto name = "plain_epsilon_greedy";
  static constexpr auto help = "Sample averages for one run";
  std::vector<double> pulls;

  void prepare(rlhost::Task& task) {
    Tabular::prepare(task);
    pulls = task.action_table();
  }
  void learn(const rlhost::Transition& step, rlhost::Random& /*random*/) {
    q[step.action] += (step.reward - q[step.action]) / ++pulls[step.action];
  }
};

}  // namespace

RLHOST_PLUGIN(Cliff, Testbed, QLearning, Sarsa, EpsilonGreedy)
