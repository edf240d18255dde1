// The three-state casino (Technion course 046203, lecture notes).
//
//          action 1                              action 2
//   state  P(s0, s1, s2)    reward               P(s0, s1, s2)    reward
//   s0     0    1/2  1/2    Bernoulli(0.2)       0    1/8  7/8    Bernoulli(0.7)
//   s1     2/3  0    1/3    Normal(1, 1)         1/2  0    1/2    Normal(0, 1)
//   s2     3/4  1/4  0      Binomial(5, 1/10)    3/4  1/4  0      Binomial(7, 1/14)
//
// The reward is independent of the next state. The game lasts a fixed number of rounds, or until
// the player is ejected, which may happen after any round.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include <rlhost/environment.hpp>

namespace operations {

struct Casino {
  static constexpr auto name = "casino";
  static constexpr auto help = "Three states, two actions and random rewards";

  using State = int;
  using Reward = rlhost::Reward;

  struct Bet {
    std::array<double, 3> next_probabilities;
    Reward reward;
  };

  int rounds = 3;
  std::optional<double> ejection_probability;
  bool random_rewards = true;
  State start_state = 0;
  std::vector<std::array<Bet, 2>> bets{{Bet{{0, 1.0 / 2, 1.0 / 2}, Reward::bernoulli(0.2)},
                                        Bet{{0, 1.0 / 8, 7.0 / 8}, Reward::bernoulli(0.7)}},
                                       {Bet{{2.0 / 3, 0, 1.0 / 3}, Reward::normal(1, 1)},
                                        Bet{{1.0 / 2, 0, 1.0 / 2}, Reward::normal(0, 1)}},
                                       {Bet{{3.0 / 4, 1.0 / 4, 0}, Reward::binomial(5, 1.0 / 10)},
                                        Bet{{3.0 / 4, 1.0 / 4, 0}, Reward::binomial(7, 1.0 / 14)}}};

  static std::vector<std::string> get_state_names() { return {"s0", "s1", "s2"}; }

  void declare(rlhost::Parameters& p) {
    p.add("rounds", rounds, "The number of rounds in an episode").range(1, 1e7);
    p.add("ejection_probability", ejection_probability,
          "Replaces `rounds`: the probability of termination after a round. At 0 the task is "
          "continuing")
        .range(0, 1);
    p.add("random_rewards", random_rewards, "If false, each reward is fixed at its mean");
    p.choice("start", start_state, get_state_names(), "The start state");
  }

  [[nodiscard]] rlhost::Description describe() const {
    return {.factors = {{"state", get_state_names()}},
            .actions = rlhost::numbered(1, 2),
            .horizon = ejection_probability ? 0 : rounds,
            .average_reward = ejection_probability == 0.0,
            .continuing = ejection_probability.value_or(0) == 0};
  }

  void start(rlhost::Outcomes<State>& out) const { out.add(1, start_state); }

  void outcomes(State state, int action, rlhost::Outcomes<State>& out) const {
    const Bet& bet = bets[state][action];
    const Reward reward = random_rewards ? bet.reward : bet.reward.mean;
    const double ejection = ejection_probability.value_or(0);
    for (State next = 0; next < 3; ++next)
      out.add((1 - ejection) * bet.next_probabilities[next], next, reward);
    out.end(ejection, reward);
  }

  static std::vector<rlhost::NamedPolicy<State>> policies() {
    return {{"alternating", [](State, std::int64_t time) { return time % 2 == 0 ? 1 : 0; }, true},
            {"best_mean", [](State state, std::int64_t) { return state == 0 ? 1 : 0; }}};
  }
};

}  // namespace operations
