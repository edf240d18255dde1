// Q-learning on a random MDP, with ε = 0.1 and α = 0.1.
// Usage: baseline_garnet STATES 2|4|9|100 FIRST_END LATER_END RUNS EPISODES
#include "../garnet.hpp"

#include <map>
#include <string>

#include "common.hpp"

namespace {

template <int Actions>
void experiment(std::int64_t states, double first_end, double later_end, std::int64_t runs,
                std::int64_t episodes) {
  const auto first = static_cast<std::uint64_t>(first_end * 0x1p63);
  const auto later = static_cast<std::uint64_t>(later_end * 0x1p63);
  baseline::Curve returns(episodes);
  std::vector<double> table(states * Actions);
  double* const q = table.data();
  std::int64_t steps = 0;
  for (std::int64_t run = 0; run < runs; ++run) {
    baseline::Generator random(run);
    std::fill(table.begin(), table.end(), 0.0);
    for (std::int64_t point = 0, episode = 0; point < returns.points(); ++point) {
      double total = 0;
      for (; episode < std::min(episodes, (point + 1) * returns.width); ++episode) {
        for (std::int64_t state = 0;;) {
          ++steps;
          const std::int64_t pair =
              state * Actions + baseline::epsilon_greedy<Actions>(q + state * Actions, 0.1, random);
          const std::uint64_t word = random.next();
          if (word >> 1 < (state == 0 ? first : later)) {
            q[pair] -= 0.1 * q[pair];
            break;
          }
          const auto [next, reward] = garnet::arrive(pair, (word >> 8) & 1, states);
          q[pair] +=
              0.1 * (reward + garnet::discount * baseline::largest<Actions>(q + next * Actions) -
                     q[pair]);
          total += reward;
          state = next;
        }
      }
      returns.add(point, total);
    }
  }
  baseline::finish({&returns}, runs, steps, returns.total() / static_cast<double>(runs * episodes));
}

}  // namespace

int main(int count, char** arguments) {
  if (count != 7) return 2;
  const std::map<std::string, decltype(&experiment<2>)> programs{
      {"2", experiment<2>}, {"4", experiment<4>}, {"9", experiment<9>}, {"100", experiment<100>}};
  programs.at(arguments[2])(std::stoll(arguments[1]), std::stod(arguments[3]),
                            std::stod(arguments[4]), std::stoll(arguments[5]),
                            std::stoll(arguments[6]));
}
