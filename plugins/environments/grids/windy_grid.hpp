// The windy gridworld (Sutton and Barto, example 6.5 and exercises 6.9 and 6.10).
//
//   ..........    Every step has reward -1. It adds the move and the upward wind of the current
//   ..........    column, and clamps the sum to the grid. Only landing on G ends the episode.
//   ..........    If `stochastic`, a wind other than 0 is one weaker, as given or one stronger,
//   S......G..    each with probability 1/3.
//   ..........
//   ..........
//   ..........
//   0001112210
#pragma once

#include <rlhost/environment.hpp>

#include "map.hpp"

namespace grids {

struct WindyGrid {
  static constexpr auto name = "windy_grid";
  static constexpr auto help = "Cross a grid through a wind that blows upwards";

  using State = Cell;
  enum class MoveSet { four, king, king_and_stay };

  int rows = 7;
  std::vector<int> wind{0, 0, 0, 1, 1, 1, 2, 2, 1, 0};
  std::array<int, 2> start_position{3, 0};
  std::array<int, 2> goal_position{3, 7};
  MoveSet move_set = MoveSet::four;
  bool stochastic = false;

  Map map;
  std::vector<Move> allowed_moves = moves;

  void declare(rlhost::Parameters& p) {
    p.add("rows", rows, "The height of the grid").range(1, max_side_length);
    p.add("wind", wind, "The upward wind in each column, in rows per step")
        .range(-max_side_length, max_side_length)
        .length(1, max_side_length);
    p.add("start", start_position, "The row and column of the start").at_least(0);
    p.add("goal", goal_position, "The row and column of the goal").at_least(0);
    p.choice("moves", move_set, {"four", "king", "king_and_stay"},
             "The action set: four straight moves, eight king's moves, or those and a stay action");
    p.add("stochastic", stochastic, "Whether a wind varies by one row either way");
  }

  rlhost::Description describe() {
    std::vector<std::string> names = move_names;
    if (move_set != MoveSet::four) {
      names.insert(names.end(), {"up_left", "up_right", "down_left", "down_right"});
      allowed_moves.insert(allowed_moves.end(), {{-1, -1}, {-1, 1}, {1, -1}, {1, 1}});
    }
    if (move_set == MoveSet::king_and_stay) {
      names.emplace_back("stay");
      allowed_moves.push_back({0, 0});
    }
    map = Map(rows, static_cast<int>(wind.size()));
    mark_cell("start", get_start_cell(), 'S');
    mark_cell("goal", get_goal_cell(), 'G');
    const auto for_each_successor = [&](Cell cell, auto visit) {
      for (const Move move : allowed_moves) {
        for_each_outcome(cell, move, [&](double /*probability*/, Cell next) { visit(next); });
      }
    };
    if (map.flood_fill('S', for_each_successor)[get_goal_cell()] == 'G') {
      throw rlhost::Invalid(
          "goal", format_cell(get_goal_cell()) + " is unreachable from `start` with this `wind`");
    }
    return {.factors = map.make_factors(),
            .actions = names,
            .grid = rlhost::Grid{map.get_lines(), allowed_moves}};
  }

  [[nodiscard]] Cell get_start_cell() const { return {start_position[0], start_position[1]}; }
  [[nodiscard]] Cell get_goal_cell() const { return {goal_position[0], goal_position[1]}; }
  [[nodiscard]] bool terminal(Cell cell) const { return cell == get_goal_cell(); }

  void start(rlhost::Outcomes<Cell>& out) const { out.add(1, get_start_cell()); }

  void outcomes(Cell cell, int move, rlhost::Outcomes<Cell>& out) const {
    for_each_outcome(cell, allowed_moves[move], [&](double probability, Cell next) {
      out.add(probability, next, -1, terminal(next));
    });
  }

  [[nodiscard]] std::string draw(Cell cell) const {
    return map.render(cell, rlhost::text(format_cell(cell), ", wind ", wind[cell.column]));
  }

 private:
  template <class Visit>
  void for_each_outcome(Cell cell, Move move, Visit visit) const {
    const int mean = wind[cell.column];
    const int max_deviation = stochastic && mean != 0 ? 1 : 0;
    for (int strength = mean - max_deviation; strength <= mean + max_deviation; ++strength) {
      const Cell next = apply_move(cell, Move{move[0] - strength, move[1]});
      visit(1.0 / (2 * max_deviation + 1), clamp_to_grid(next, rows, map.get_column_count()));
    }
  }

  void mark_cell(const char* parameter, Cell cell, char symbol) {
    if (!map.contains(cell)) {
      throw rlhost::Invalid(parameter,
                            rlhost::text(format_cell(cell), " is outside the grid, which ends at ",
                                         format_cell({rows - 1, map.get_column_count() - 1})));
    }
    if (map[cell] != '.')
      throw rlhost::Invalid(parameter, format_cell(cell) + " is also the start");
    map[cell] = symbol;
  }
};

}  // namespace grids
