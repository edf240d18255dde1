// Cliff walking (Sutton and Barto, example 6.6), numbered as Gymnasium's CliffWalking-v1.
//
//   ............    A move has reward -1, and the edges block. Stepping on C has reward `fall`
//   ............    instead and returns to S. The episode ends at G.
//   ............
//   SCCCCCCCCCCG
#pragma once

#include <rlhost/environment.hpp>

#include "grid.hpp"

namespace grids {

struct CliffWalking {
  static constexpr auto name = "cliff_walking";
  static constexpr auto help = "Cross a grid along the edge of a cliff";

  using State = Cell;

  static inline const std::vector<Move> clockwise_moves{{-1, 0}, {0, 1}, {1, 0}, {0, -1}};

  int rows = 4;
  int columns = 12;
  double fall = -100;

  void declare(rlhost::Parameters& p) {
    p.add("rows", rows, "The height of the grid").range(2, max_side_length);
    p.add("columns", columns, "The width of the grid").range(2, max_side_length);
    p.add("fall", fall, "The reward for stepping off the cliff").range(-max_reward, max_reward);
  }

  [[nodiscard]] rlhost::Description describe() const {
    std::vector<std::string> map(rows, std::string(columns, '.'));
    map.back() = 'S' + std::string(columns - 2, 'C') + 'G';
    return {.factors = {{"row", rows}, {"column", columns}},
            .actions = {"up", "right", "down", "left"},
            .grid = rlhost::Grid{map, clockwise_moves}};
  }

  [[nodiscard]] Cell get_start_cell() const { return {rows - 1, 0}; }
  [[nodiscard]] bool terminal(Cell cell) const { return cell == Cell{rows - 1, columns - 1}; }

  void start(rlhost::Outcomes<Cell>& out) const { out.add(1, get_start_cell()); }

  void outcomes(Cell cell, int move, rlhost::Outcomes<Cell>& out) const {
    const Cell next = clamp_to_grid(apply_move(cell, clockwise_moves[move]), rows, columns);
    if (next.row == rows - 1 && next.column > 0 && next.column < columns - 1) {
      out.add(1, get_start_cell(), fall);
    } else {
      out.add(1, next, -1, terminal(next));
    }
  }
};

}  // namespace grids
