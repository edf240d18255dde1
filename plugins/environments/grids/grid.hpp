// Types and helpers that the gridworlds share. Rows and columns are indexed from 0 at the top left.
#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <vector>

namespace grids {

struct Cell {
  int row, column;
  bool operator==(const Cell&) const = default;
};

/// A displacement: rows down and columns right.
using Move = std::array<int, 2>;

inline constexpr int max_side_length = 10'000;
inline constexpr double max_reward = 1e100;

inline const std::vector<std::string> move_names{"up", "down", "left", "right"};
inline const std::vector<Move> moves{{-1, 0}, {1, 0}, {0, -1}, {0, 1}};

inline Cell apply_move(Cell cell, Move move) { return {cell.row + move[0], cell.column + move[1]}; }
inline Cell apply_move(Cell cell, int move) { return apply_move(cell, moves[move]); }

inline Cell clamp_to_grid(Cell cell, int rows, int columns) {
  return {std::clamp(cell.row, 0, rows - 1), std::clamp(cell.column, 0, columns - 1)};
}

}  // namespace grids
