// ε-greedy with sample averages on the Gaussian testbed, with ε = 0.1.
// Usage: baseline_testbed 3|10|50 RUNS STEPS
#include <string>

#include "common.hpp"

namespace {

template <int Arms>
void experiment(std::int64_t runs, std::int64_t steps) {
  const baseline::Ziggurat normal;
  baseline::Curve rewards(steps);
  baseline::Curve optimal(steps);
  baseline::Curve regret(steps);
  for (std::int64_t run = 0; run < runs; ++run) {
    baseline::Generator random(run);
    std::array<double, Arms> means{};
    std::array<double, Arms> q{};
    std::array<double, Arms> pulls{};
    for (double& mean : means) mean = normal(random);
    const auto best = std::max_element(means.begin(), means.end()) - means.begin();
    for (std::int64_t point = 0, step = 0; point < rewards.points(); ++point) {
      double total = 0;
      double lost = 0;
      int hits = 0;
      for (const std::int64_t end = std::min(steps, step + rewards.width); step < end; ++step) {
        const int arm = baseline::epsilon_greedy<Arms>(q.data(), 0.1, random);
        const double reward = means[arm] + normal(random);
        q[arm] += (reward - q[arm]) / ++pulls[arm];
        total += reward;
        lost += means[best] - means[arm];
        hits += arm == best ? 1 : 0;
      }
      rewards.add(point, total);
      optimal.add(point, hits);
      regret.add(point, lost);
    }
  }
  baseline::finish({&rewards, &optimal, &regret}, runs, runs * steps,
                   rewards.total() / static_cast<double>(runs * steps));
}

}  // namespace

int main(int count, char** arguments) {
  const int arms = count == 4 ? std::stoi(arguments[1]) : 0;
  if (arms != 3 && arms != 10 && arms != 50) return 2;
  const auto run = arms == 3 ? experiment<3> : arms == 10 ? experiment<10> : experiment<50>;
  run(std::stoll(arguments[2]), std::stoll(arguments[3]));
}
