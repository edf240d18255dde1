// The corner gridworld (Sutton and Barto, example 4.1).
//
//   T...    Every move has reward -1, and the edges block. An episode starts in any cell other
//   ....    than T, and ends in either T.
//   ....
//   ...T
#pragma once

#include <rlhost/environment.hpp>

#include "map.hpp"

namespace grids {

struct CornerGrid {
  static constexpr auto name = "corner_grid";
  static constexpr auto help = "Walk to the nearer of two opposite corners";

  using State = Cell;

  int size = 4;

  void declare(rlhost::Parameters& p) {
    p.add("size", size, "The height and width of the grid").range(2, max_side_length);
  }

  [[nodiscard]] rlhost::Description describe() const {
    Map map(size, size);
    map[{0, 0}] = map[{size - 1, size - 1}] = 'T';
    return {.factors = map.make_factors(),
            .actions = move_names,
            .grid = rlhost::Grid{map.get_lines(), moves}};
  }

  [[nodiscard]] bool terminal(Cell cell) const {
    return cell == Cell{0, 0} || cell == Cell{size - 1, size - 1};
  }

  void outcomes(Cell cell, int move, rlhost::Outcomes<Cell>& out) const {
    const Cell next = clamp_to_grid(apply_move(cell, move), size, size);
    out.add(1, next, -1, terminal(next));
  }

  /// Each policy always takes one move. From most cells it never terminates.
  static std::vector<rlhost::NamedPolicy<Cell>> policies() {
    std::vector<rlhost::NamedPolicy<Cell>> constant_policies;
    constant_policies.reserve(moves.size());
    for (int move = 0; move < std::ssize(moves); ++move) {
      constant_policies.push_back({move_names[move], [move](Cell, std::int64_t) { return move; }});
    }
    return constant_policies;
  }
};

}  // namespace grids
