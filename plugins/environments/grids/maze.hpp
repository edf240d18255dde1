// Mazes (Sutton and Barto, examples 8.1 to 8.3).
//
// An episode starts on an S. Entering a G has reward 1 and ends the episode, other moves have
// reward 0, and walls and edges block. With a `later_map` the maze changes after `switch_episode`
// episodes, and the agent is not notified; the book counts steps instead.
#pragma once

#include <optional>

#include <rlhost/environment.hpp>

#include "map.hpp"
#include "map_choice.hpp"

namespace grids {

struct Maze {
  static constexpr auto name = "maze";
  static constexpr auto help = "Find the way through a maze, whose walls may move during a run";

  using State = Cell;

  MapChoice choice{{"static", "blocking", "shortcut"}};
  std::optional<Lines> later_lines;
  std::int64_t switch_episode = 50;

  struct Layout {
    Map map;
    std::vector<Cell> starts;
  };
  std::vector<Layout> layouts;  ///< The initial layout, then the later one if the maze changes.
  std::size_t layout_index = 0;

  void declare(rlhost::Parameters& p) {
    p.add("map", choice,
          "Rows of '.', walls '#', starts 'S' and goals 'G', or the name of a maze in the book; "
          "blocking and shortcut also set `later_map`");
    p.add("later_map", later_lines, "The rows of the map after the switch, of the same size");
    p.add("switch_episode", switch_episode, "The number of episodes before the switch").at_least(0);
  }

  rlhost::Description describe() {
    if (!choice.name.empty()) load_builtin_map();
    add_layout("map", choice.lines);
    if (later_lines) add_layout("later_map", *later_lines);
    begin_episode(0);
    return {.factors = get_map().make_factors(),
            .actions = move_names,
            .discount = 0.95,
            .varies_over_time = later_lines && switch_episode > 0,
            .grid = rlhost::Grid{make_overlay().get_lines(), moves}};
  }

  void begin_episode(std::int64_t episode) {
    layout_index = episode < switch_episode ? 0 : layouts.size() - 1;
  }

  [[nodiscard]] const Map& get_map() const { return layouts[layout_index].map; }
  [[nodiscard]] bool terminal(Cell cell) const { return get_map()[cell] == 'G'; }

  void start(rlhost::Outcomes<Cell>& out) const {
    add_uniform_start(layouts[layout_index].starts, out);
  }

  void outcomes(Cell cell, int move, rlhost::Outcomes<Cell>& out) const {
    const Cell next =
        get_map().is_blocked(apply_move(cell, move), '#') ? cell : apply_move(cell, move);
    out.add(1, next, terminal(next) ? 1 : 0, terminal(next));
  }

  [[nodiscard]] std::string draw(Cell cell) const {
    return get_map().render(cell, format_cell(cell));
  }

 private:
  void load_builtin_map() {
    const auto make_lines_with_wall = [](const char* wall) {
      return Lines{"........G", ".........", ".........", wall, ".........", "...S....."};
    };
    if (choice.name == "static") {
      choice.lines = {".......#G", "..#....#.", "S.#....#.", "..#......", ".....#...", "........."};
      return;
    }
    const bool blocking = choice.name == "blocking";
    choice.lines = make_lines_with_wall(blocking ? "########." : ".########");
    if (!later_lines) later_lines = make_lines_with_wall(blocking ? ".########" : ".#######.");
  }

  void add_layout(const char* parameter, const Lines& lines) {
    const Map new_map(lines, parameter, 'G', '#');
    if (!layouts.empty() && (new_map.get_row_count() != get_map().get_row_count() ||
                             new_map.get_column_count() != get_map().get_column_count())) {
      throw rlhost::Invalid(
          parameter,
          rlhost::text("has ", new_map.get_row_count(), " rows and ", new_map.get_column_count(),
                       " columns, but `map` has ", get_map().get_row_count(), " and ",
                       get_map().get_column_count()));
    }
    layouts.push_back({new_map, new_map.find_cells('S')});
    // Moves are reversible, so a search from the goals finds every start that can reach a goal.
    const std::vector<Cell> disconnected_starts =
        new_map.flood_fill('G', moves, '#').find_cells('S');
    if (!disconnected_starts.empty()) {
      throw rlhost::Invalid(parameter, format_cell(disconnected_starts[0]) +
                                           " (counted from 0): no path leads from this S to a G");
    }
  }

  /// Combines the layouts for plots of a whole run: '+' is a wall that the switch adds, '-' one
  /// that it removes.
  [[nodiscard]] Map make_overlay() const {
    Map overlay = layouts.back().map;
    for (const Cell wall : overlay.find_cells('#')) {
      if (get_map()[wall] != '#') overlay[wall] = '+';
    }
    for (const Cell wall : get_map().find_cells('#')) {
      if (overlay[wall] == '.') overlay[wall] = '-';
    }
    return overlay;
  }
};

}  // namespace grids
