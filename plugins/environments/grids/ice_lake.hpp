// The ice lake (after the repository timdeklijn/icelake).
//
// The agent starts on S, and moves are deterministic. Each move leaves the agent alive, dead (on a
// hole H or off the board) or finished (on G), and has the reward of that status. The last two end
// the episode. A generated board has S and G in opposite corners, and holes anywhere except on S,
// the last row and the last column. Each run generates its own board, by rejection sampling until
// one has a path.
#pragma once

#include <optional>

#include <rlhost/environment.hpp>

#include "map.hpp"

namespace grids {

struct IceLake {
  static constexpr auto name = "ice_lake";
  static constexpr auto help = "Cross a frozen lake without stepping into a hole or off the edge";

  using State = Cell;
  enum Status { alive, dead, finished };

  std::optional<Lines> lines;
  std::array<double, 3> rewards{0, -1, 1};
  std::optional<int> height, width, holes;

  Map map;
  std::vector<Cell> starts;

  void declare(rlhost::Parameters& p) {
    p.add("map", lines,
          "Rows of ice '.', holes 'H', starts 'S' and goals 'G'; by default a fixed board of 10 by "
          "10 with 5 holes");
    p.add("rewards", rewards, "The rewards for a move that ends alive, dead and finished")
        .range(-max_reward, max_reward);
    p.add("height", height, "Generate a board for each run, with this many rows (default 10)")
        .range(2, 1000);
    p.add("width", width, "Generate a board for each run, with this many columns (default 10)")
        .range(2, 1000);
    p.add("holes", holes, "Generate a board for each run, with this many holes (default 5)")
        .at_least(0);
  }

  rlhost::Description describe() {
    if (height || width || holes) {
      prepare_generated_map();
    } else {
      const Lines default_lines{"S.........", "..H.......", "......H...", "..........",
                                ".H........", ".....H....", "..........", "........H.",
                                "..........", ".........G"};
      map = Map(lines.value_or(default_lines), "map", 'G', 'H');
    }
    starts = map.find_cells('S');
    return {.factors = map.make_factors(),
            .actions = move_names,
            .discount = 0.95,
            .step_limit = 100,
            .varies_by_run = hole_count_ > 0,
            .metrics = {"finished"},
            .grid = rlhost::Grid{map.get_lines(), moves}};
  }

  void begin_run(rlhost::Random& random) {
    std::vector<Cell> candidate_cells = map.find_cells('.');
    std::erase_if(candidate_cells, [&](Cell cell) {
      return cell.row == map.get_row_count() - 1 || cell.column == map.get_column_count() - 1;
    });
    const int max_attempt_count =
        std::max(20, 20'000'000 / (map.get_row_count() * map.get_column_count()));
    for (int attempt = 0; attempt < max_attempt_count; ++attempt) {
      Map board = map;
      for (int i = 0; i < hole_count_; ++i) {
        std::swap(candidate_cells[i],
                  candidate_cells[i + random.below(std::ssize(candidate_cells) - i)]);
        board[candidate_cells[i]] = 'H';
      }
      if (board.flood_fill('S', moves, 'H').find_cells('G').empty()) {
        map = board;
        return;
      }
    }
    throw rlhost::Invalid(
        "holes", rlhost::text("none of ", max_attempt_count, " generated boards with ", hole_count_,
                              " holes had a path to the goal; reduce `holes`"));
  }

  [[nodiscard]] Status get_status(Cell cell) const {
    if (map.is_blocked(cell, 'H')) return dead;
    return map[cell] == 'G' ? finished : alive;
  }
  [[nodiscard]] bool terminal(Cell cell) const { return get_status(cell) != alive; }

  void start(rlhost::Outcomes<Cell>& out) const { add_uniform_start(starts, out); }

  void outcomes(Cell cell, int move, rlhost::Outcomes<Cell>& out) const {
    const Cell next = apply_move(cell, move);
    out.add(1, map.contains(next) ? next : cell, rewards[get_status(next)], terminal(next));
  }

  void measure(Cell cell, int move, double /*reward*/, bool /*terminated*/,
               std::span<double> metrics) const {
    metrics[0] = get_status(apply_move(cell, move)) == finished ? 1 : 0;
  }

  [[nodiscard]] std::string draw(Cell cell, bool terminated) const {
    if (get_status(cell) == finished) return map.render(cell, "finished");
    if (get_status(cell) == dead) return map.render(cell, "dead: fell into a hole");
    return map.render(cell, terminated ? "dead: stepped off the board" : "alive");
  }

 private:
  void prepare_generated_map() {
    if (lines) {
      throw rlhost::Invalid("map",
                            "give either a map, or `height`, `width` and `holes` to generate one");
    }
    const int rows = height.value_or(10);
    const int columns = width.value_or(10);
    hole_count_ = holes.value_or(5);
    // The shortest path to the last row or column, which have no holes, must stay free.
    const int max_hole_count = (rows - 1) * (columns - 1) - (std::min(rows, columns) - 1);
    if (hole_count_ > max_hole_count) {
      throw rlhost::Invalid("holes", rlhost::text("a board of ", rows, " by ", columns,
                                                  " has room for a path and at most ",
                                                  max_hole_count, " holes, not ", hole_count_));
    }
    map = Map(rows, columns);
    map[{0, 0}] = 'S';
    map[{rows - 1, columns - 1}] = 'G';
  }

  int hole_count_ = 0;  // The number of holes that each run generates.
};

}  // namespace grids
