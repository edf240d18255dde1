// The racetrack (Sutton and Barto, exercise 5.12), by default the book's left-hand track.
//
// The car starts at rest on any S. An action changes its upward and rightward speeds by -1, 0 or +1
// each, and every step has reward -1. With probability `noise` the action has no effect. Speeds
// stay between 0 and `top_speed`, and off the start line a change that would stop the car is
// ignored. The car then passes the cells nearest to a straight line. If it meets an F first, the
// episode ends; if it leaves the track first, it starts again from any S and the episode continues.
#pragma once

#include <rlhost/environment.hpp>

#include "map.hpp"

namespace grids {

struct Racetrack {
  static constexpr auto name = "racetrack";
  static constexpr auto help = "Drive round a right turn as fast as possible";

  struct State {
    int row, column, up, right;
  };

  Lines lines = make_book_track();
  double noise = 0.1;
  int top_speed = 4;
  bool may_wait = true;

  Map map;
  std::vector<Cell> starts;

  void declare(rlhost::Parameters& p) {
    p.add("map", lines,
          "Rows of track '.', off-track cells '#', the start line 'S' and the finish 'F'");
    p.add("noise", noise, "The probability that an action has no effect").range(0, 1);
    p.add("top_speed", top_speed, "The maximum of each speed component, in cells per step")
        .range(1, 100);
    p.add("may_wait", may_wait,
          "Whether actions that leave the car at rest are legal; a greedy policy that takes one "
          "never finishes");
  }

  rlhost::Description describe() {
    if (noise == 1) throw rlhost::Invalid("noise", "must be below 1; at 1 the car never moves");
    map = Map(lines, "map", 'F', '#');
    starts = map.find_cells('S');
    // A car at speed 1 can visit every cell that a faster car passes, so unit moves suffice.
    if (map.flood_fill('S', {{-1, 0}, {0, 1}, {-1, 1}}, '#').find_cells('F') ==
        map.find_cells('F')) {
      throw rlhost::Invalid("map", format_cell(starts[0]) +
                                       " (counted from 0): no path leads up and right from this S, "
                                       "or any other, to an F");
    }
    std::vector<std::string> actions;
    for (const char* up : {"-1", "0", "+1"}) {
      for (const char* right : {"-1", "0", "+1"}) actions.push_back(rlhost::text(up, "/", right));
    }
    std::vector<rlhost::Factor> factors = map.make_factors();
    factors.emplace_back("up", 0, top_speed);
    factors.emplace_back("right", 0, top_speed);
    return {.factors = factors,
            .actions = actions,
            .all_legal = may_wait,
            .grid = rlhost::Grid{map.get_lines()}};
  }

  [[nodiscard]] bool terminal(State car) const { return map[{car.row, car.column}] == 'F'; }
  [[nodiscard]] bool legal(State car, int action) const {
    return may_wait || !is_at_rest(accelerate(car, action));
  }

  void start(rlhost::Outcomes<State>& out) const { add_restart_outcomes(1, 0, out); }

  void outcomes(State car, int action, rlhost::Outcomes<State>& out) const {
    add_move_outcomes(1 - noise, accelerate(car, action), out);
    add_move_outcomes(noise, car, out);
  }

 private:
  static Lines make_book_track() {
    const std::array<std::pair<int, const char*>, 10> repeated_rows{{{1, "###.............F"},
                                                                     {2, "##..............F"},
                                                                     {1, "#...............F"},
                                                                     {2, "................F"},
                                                                     {1, "..........#######"},
                                                                     {7, ".........########"},
                                                                     {8, "#........########"},
                                                                     {7, "##.......########"},
                                                                     {2, "###......########"},
                                                                     {1, "###SSSSSS########"}}};
    Lines track;
    for (const auto& [count, line] : repeated_rows) track.insert(track.end(), count, line);
    return track;
  }

  static bool is_at_rest(State car) { return car.up == 0 && car.right == 0; }

  [[nodiscard]] State accelerate(State car, int action) const {
    State changed = car;
    changed.up = std::clamp(car.up + action / 3 - 1, 0, top_speed);
    changed.right = std::clamp(car.right + action % 3 - 1, 0, top_speed);
    return is_at_rest(changed) && map[{car.row, car.column}] != 'S' ? car : changed;
  }

  void add_move_outcomes(double probability, State car, rlhost::Outcomes<State>& out) const {
    const int n = std::max(car.up, car.right);
    State next = car;
    for (int k = 1; k <= n && !terminal(next); ++k) {
      next.row = car.row - (2 * k * car.up + n) / (2 * n);
      next.column = car.column + (2 * k * car.right + n) / (2 * n);
      if (map.is_blocked({next.row, next.column}, '#'))
        return add_restart_outcomes(probability, -1, out);
    }
    out.add(probability, next, -1, terminal(next));
  }

  void add_restart_outcomes(double probability, double reward, rlhost::Outcomes<State>& out) const {
    for (const Cell cell : starts) {
      out.add(probability / static_cast<double>(starts.size()), {cell.row, cell.column, 0, 0},
              reward);
    }
  }
};

}  // namespace grids
