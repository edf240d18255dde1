// The random walk (Sutton and Barto, examples 6.2, 7.1 and 9.1), a reward process with no choices.
//
//   left |--@--| right    The walk starts in the middle. A step goes to one of the `jump` positions
//                         on either side, all equally likely. Passing an end gives that end's
//                         reward and ends the episode, and other steps have reward 0.
#pragma once

#include <rlhost/environment.hpp>

#include "grid.hpp"

namespace grids {

struct RandomWalk {
  static constexpr auto name = "random_walk";
  static constexpr auto help = "A random walk on a line, which terminates beyond either end";

  struct State {
    int position;
  };

  int states = 5;
  int jump = 1;
  std::array<double, 2> rewards{0, 1};

  void declare(rlhost::Parameters& p) {
    p.add("states", states, "The number of positions on the line; the book has 5, 19 and 1000")
        .range(1, 1'000'000);
    p.add("jump", jump, "The maximum step length; 100 in the book's walk of 1000 states")
        .range(1, 10'000);
    p.add("rewards", rewards,
          "The rewards for passing the left and the right end; [-1, 1] in the book's longer walks")
        .range(-max_reward, max_reward);
  }

  [[nodiscard]] rlhost::Description describe() const {
    return {.factors = {{"position", 1, states}}, .actions = {"step"}};
  }

  void start(rlhost::Outcomes<State>& out) const { out.add(1, {(states + 1) / 2}); }

  void outcomes(State s, int /*action*/, rlhost::Outcomes<State>& out) const {
    const double step_probability = 0.5 / jump;
    const int first = std::max(s.position - jump, 1);
    const int last = std::min(s.position + jump, states);
    out.end(step_probability * (first - (s.position - jump)), rewards[0]);
    for (int next = first; next <= last; ++next) {
      if (next != s.position) out.add(step_probability, {next});
    }
    out.end(step_probability * (s.position + jump - last), rewards[1]);
  }

  [[nodiscard]] std::string draw(State s, bool terminated) const {
    const int width = std::min(states, 61);
    std::string line(width, '-');
    if (!terminated) line[(s.position - 1) * width / states] = '@';
    return rlhost::text('|', line, "|\n", terminated ? "passed an end from " : "", "position ",
                        s.position);
  }
};

}  // namespace grids
