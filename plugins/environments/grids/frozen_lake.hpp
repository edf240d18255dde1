// The frozen lake, with the rules and numbering of Gymnasium's FrozenLake-v1.
//
//   SFFF    The agent starts on an S. The episode ends in a hole H, or on a goal G with reward 1.
//   FHFH    On slippery ice a move has the intended direction with probability 1/3, and otherwise
//   FFFH    one of the two perpendicular directions. The edges block.
//   HFFG
#pragma once

#include <rlhost/environment.hpp>

#include "map.hpp"
#include "map_choice.hpp"

namespace grids {

struct FrozenLake {
  static constexpr auto name = "frozen_lake";
  static constexpr auto help = "Cross slippery ice to the goal without sliding into a hole";

  using State = Cell;
  enum CellType { goal, hole, ice };

  static inline const std::vector<Move> anticlockwise_moves{{0, -1}, {1, 0}, {0, 1}, {-1, 0}};

  MapChoice choice{{"4x4", "8x8"}};
  bool slippery = true;
  double success_rate = 1.0 / 3;
  std::array<double, 3> rewards{1, 0, 0};

  Map map;
  std::vector<Cell> starts;

  void declare(rlhost::Parameters& p) {
    p.add("map", choice,
          "Rows of frozen ice 'F', holes 'H', starts 'S' and goals 'G', or the name of a map in "
          "Gymnasium");
    p.add("slippery", slippery, "Whether a move may slip to a perpendicular direction");
    p.add("success_rate", success_rate,
          "The probability that a move on slippery ice has the intended direction")
        .range(0, 1);
    p.add("rewards", rewards, "The rewards for a move that ends on a goal, in a hole and on ice")
        .range(-max_reward, max_reward);
  }

  rlhost::Description describe() {
    if (choice.name == "4x4") choice.lines = {"SFFF", "FHFH", "FFFH", "HFFG"};
    if (choice.name == "8x8") {
      choice.lines = {"SFFFFFFF", "FFFFFFFF", "FFFHFFFF", "FFFFFHFF",
                      "FFFHFFFF", "FHHFFFHF", "FHFFHFHF", "FFFHFFFG"};
    }
    map = Map(choice.lines, "map", 'G', 'H', 'F');
    starts = map.find_cells('S');
    return {.factors = map.make_factors(),
            .actions = {"left", "down", "right", "up"},
            .step_limit = choice.name == "8x8" ? 200 : 100,
            .grid = rlhost::Grid{map.get_lines(), anticlockwise_moves}};
  }

  [[nodiscard]] CellType get_cell_type(Cell cell) const {
    if (map[cell] == 'G') return goal;
    return map[cell] == 'H' ? hole : ice;
  }
  [[nodiscard]] bool terminal(Cell cell) const { return get_cell_type(cell) != ice; }

  void start(rlhost::Outcomes<Cell>& out) const { add_uniform_start(starts, out); }

  void outcomes(Cell cell, int move, rlhost::Outcomes<Cell>& out) const {
    const auto add_outcome = [&](double probability, int quarter_turns) {
      const Move actual_move = anticlockwise_moves[(move + quarter_turns) % 4];
      const Cell next =
          clamp_to_grid(apply_move(cell, actual_move), map.get_row_count(), map.get_column_count());
      out.add(probability, next, rewards[get_cell_type(next)], terminal(next));
    };
    const double intended_probability = slippery ? success_rate : 1;
    add_outcome((1 - intended_probability) / 2, 3);
    add_outcome(intended_probability, 0);
    add_outcome((1 - intended_probability) / 2, 1);
  }

  [[nodiscard]] std::string draw(Cell cell) const {
    if (get_cell_type(cell) == goal) return map.render(cell, "reached the goal");
    return map.render(cell, get_cell_type(cell) == hole ? "fell into a hole" : format_cell(cell));
  }
};

}  // namespace grids
