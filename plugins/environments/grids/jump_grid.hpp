// The jump gridworld (Sutton and Barto, example 3.5), a continuing task that starts anywhere.
//
//   .A.B.    Any move from A leads to a with reward `reward_a`, and any move from B leads to b
//   .....    with reward `reward_b`. Elsewhere the reward is 0, except that a move off the grid
//   ...b.    is blocked and has reward -1.
//   .....
//   .a...
#pragma once

#include <rlhost/environment.hpp>

#include "grid.hpp"

namespace grids {

struct JumpGrid {
  static constexpr auto name = "jump_grid";
  static constexpr auto help =
      "A continuing gridworld in which two cells give a reward and teleport the agent";

  using State = Cell;

  static constexpr int size = 5;
  static constexpr Cell from_a{0, 1}, to_a{4, 1}, from_b{0, 3}, to_b{2, 3};

  double reward_a = 10;
  double reward_b = 5;

  void declare(rlhost::Parameters& p) {
    p.add("reward_a", reward_a, "The reward for the jump from A").range(-max_reward, max_reward);
    p.add("reward_b", reward_b, "The reward for the jump from B").range(-max_reward, max_reward);
  }

  static rlhost::Description describe() {
    return {.factors = {{"row", size}, {"column", size}},
            .actions = move_names,
            .discount = 0.9,
            .continuing = true,
            .grid = rlhost::Grid{{".A.B.", ".....", "...b.", ".....", ".a..."}, moves}};
  }

  void outcomes(Cell cell, int move, rlhost::Outcomes<Cell>& out) const {
    if (cell == from_a) return out.add(1, to_a, reward_a);
    if (cell == from_b) return out.add(1, to_b, reward_b);
    const Cell next = clamp_to_grid(apply_move(cell, move), size, size);
    out.add(1, next, next == cell ? -1 : 0);
  }
};

}  // namespace grids
