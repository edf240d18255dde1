// The gambler's problem (Sutton and Barto, example 4.3).
//
// With capital s the gambler stakes from 1 to min(s, goal - s), and wins or loses that much.
// Reaching the goal has reward 1, ruin has reward 0, and both end the episode. The book also allows
// a stake of 0, which ties with the best stake and yet never ends the game; here it is an option.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include <rlhost/environment.hpp>

namespace operations {

struct Gambler {
  static constexpr auto name = "gambler";
  static constexpr auto help = "Stake on coin flips to reach a goal before ruin";

  /// The capital.
  using State = int;

  int goal = 100;
  double win_probability = 0.4;
  std::optional<int> start_capital;
  bool zero_stake = false;

  void declare(rlhost::Parameters& p) {
    p.add("goal", goal, "The capital that wins").range(2, 100'000);
    p.add("win_probability", win_probability, "The probability of winning a stake").range(0, 1);
    p.add("start", start_capital, "The initial capital; by default uniformly random").at_least(1);
    p.add("zero_stake", zero_stake, "Whether a stake of 0 is legal");
  }

  [[nodiscard]] rlhost::Description describe() const {
    if (start_capital >= goal) {
      throw rlhost::Invalid("start", rlhost::text("must be below the goal of ", goal, ", not ",
                                                  start_capital.value_or(0)));
    }
    return {.factors = {{"capital", goal + 1}},
            .actions = rlhost::numbered(get_min_stake(), goal / 2),
            .all_states = true};
  }

  [[nodiscard]] int get_min_stake() const { return zero_stake ? 0 : 1; }
  [[nodiscard]] int get_max_stake(State capital) const { return std::min(capital, goal - capital); }
  [[nodiscard]] bool terminal(State capital) const { return capital == 0 || capital == goal; }
  [[nodiscard]] bool legal(State capital, int action) const {
    return get_min_stake() + action <= get_max_stake(capital);
  }

  void start(rlhost::Outcomes<State>& out) const {
    if (start_capital) return out.add(1, *start_capital);
    for (State capital = 1; capital < goal; ++capital) out.add(1.0 / (goal - 1), capital);
  }

  void outcomes(State capital, int action, rlhost::Outcomes<State>& out) const {
    const int stake = get_min_stake() + action;
    out.add(1 - win_probability, capital - stake);
    out.add(win_probability, capital + stake, capital + stake == goal ? 1 : 0);
  }

  [[nodiscard]] std::string draw(State capital) const {
    return rlhost::text("capital ", capital, " of ", goal);
  }

  [[nodiscard]] std::vector<rlhost::NamedPolicy<State>> policies() const {
    return {{"bold", [this](State s, std::int64_t) { return get_max_stake(s) - get_min_stake(); }},
            {"timid", [this](State, std::int64_t) { return 1 - get_min_stake(); }}};
  }
};

}  // namespace operations
