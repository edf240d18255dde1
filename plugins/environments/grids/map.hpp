// A grid represented as text, with a character for each cell.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <rlhost/outcomes.hpp>

#include "grid.hpp"

namespace grids {

using Lines = std::vector<std::string>;

inline std::string format_cell(Cell cell) {
  return rlhost::text("row ", cell.row, ", column ", cell.column);
}

class Map {
 public:
  Map() = default;
  /// Creates a map in which every cell is open.
  Map(int rows, int columns) : lines_(rows, std::string(columns, '.')) {}

  /// Validates the map given in `parameter`: every cell must be `open`, 'S', `goal` or `obstacle`,
  /// and both 'S' and `goal` must occur. Open cells are stored as '.'.
  Map(Lines lines, const char* parameter, char goal, char obstacle, char open = '.')
      : lines_(std::move(lines)) {
    const std::string valid_symbols{open, 'S', goal, obstacle};
    for (int row = 0; row < get_row_count(); ++row) {
      std::string& line = lines_[row];
      const auto throw_invalid = [&](std::size_t column, const std::string& message) {
        throw rlhost::Invalid(parameter, rlhost::text(format_cell({row, static_cast<int>(column)}),
                                                      " (counted from 0): ", message));
      };
      if (const std::size_t invalid_column = line.find_first_not_of(valid_symbols);
          invalid_column != std::string::npos) {
        const bool printable = line[invalid_column] >= ' ' && line[invalid_column] <= '~';
        throw_invalid(
            invalid_column,
            rlhost::text(
                printable ? rlhost::text("'", line[invalid_column], "'") : "this character",
                " is not one of '", open, "', 'S', '", goal, "' and '", obstacle, "'"));
      }
      if (line.size() != lines_[0].size()) {
        throw_invalid(std::min(line.size(), lines_[0].size()),
                      rlhost::text("this row has ", line.size(), " cells, and row 0 has ",
                                   get_column_count()));
      }
      std::ranges::replace(line, open, '.');
    }
    if (find_cells('S').empty()) throw rlhost::Invalid(parameter, "the map has no start 'S'");
    if (find_cells(goal).empty()) {
      throw rlhost::Invalid(parameter, rlhost::text("the map has no goal '", goal, "'"));
    }
  }

  [[nodiscard]] int get_row_count() const { return static_cast<int>(lines_.size()); }
  [[nodiscard]] int get_column_count() const { return static_cast<int>(lines_[0].size()); }
  [[nodiscard]] const Lines& get_lines() const { return lines_; }
  [[nodiscard]] std::vector<rlhost::Factor> make_factors() const {
    return {{"row", get_row_count()}, {"column", get_column_count()}};
  }

  [[nodiscard]] bool contains(Cell cell) const {
    return cell == clamp_to_grid(cell, get_row_count(), get_column_count());
  }
  char& operator[](Cell cell) { return lines_[cell.row][cell.column]; }
  char operator[](Cell cell) const { return lines_[cell.row][cell.column]; }
  /// Whether a cell is off the map or holds the obstacle.
  [[nodiscard]] bool is_blocked(Cell cell, char obstacle) const {
    return !contains(cell) || (*this)[cell] == obstacle;
  }

  [[nodiscard]] std::vector<Cell> find_cells(char symbol) const {
    std::vector<Cell> cells;
    for (int row = 0; row < get_row_count(); ++row) {
      for (int column = 0; column < get_column_count(); ++column) {
        if (lines_[row][column] == symbol) cells.push_back({row, column});
      }
    }
    return cells;
  }

  /// Returns a copy with '*' on every cell that is reachable from a cell that holds `symbol`.
  /// `for_each_successor(cell, visit)` calls `visit` with each successor of `cell` on the map.
  template <class ForEachSuccessor>
  [[nodiscard]] Map flood_fill(char symbol, ForEachSuccessor for_each_successor) const {
    Map filled = *this;
    std::vector<Cell> pending;
    const auto visit = [&](Cell cell) {
      if (std::exchange(filled[cell], '*') != '*') pending.push_back(cell);
    };
    for (const Cell cell : find_cells(symbol)) visit(cell);
    while (!pending.empty()) {
      const Cell cell = pending.back();
      pending.pop_back();
      for_each_successor(cell, visit);
    }
    return filled;
  }

  /// A flood fill whose successors are the cells, other than obstacles, that `allowed_moves` reach.
  [[nodiscard]] Map flood_fill(char symbol, const std::vector<Move>& allowed_moves,
                               char obstacle) const {
    return flood_fill(symbol, [&](Cell cell, auto visit) {
      for (const Move move : allowed_moves) {
        if (!is_blocked(apply_move(cell, move), obstacle)) visit(apply_move(cell, move));
      }
    });
  }

  /// Returns the map with '@' on `cell`, followed by `caption`.
  [[nodiscard]] std::string render(Cell cell, std::string_view caption) const {
    Map marked = *this;
    marked[cell] = '@';
    std::string rendering;
    for (const std::string& line : marked.lines_) rendering += line + '\n';
    return rendering.append(caption);
  }

 private:
  Lines lines_;
};

inline void add_uniform_start(const std::vector<Cell>& cells, rlhost::Outcomes<Cell>& out) {
  for (const Cell cell : cells) out.add(1 / static_cast<double>(cells.size()), cell);
}

}  // namespace grids
