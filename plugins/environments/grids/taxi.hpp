// Dietterich's taxi, with the rules and numbering of Gymnasium's Taxi-v3.
//
//   |R: | : :G|    A passenger waits at one of the four stands, and has another as destination.
//   | : | : : |    Every step has reward -1, and walls '|' and edges block. Dropping the passenger
//   | : : : : |    at the destination has reward 20 instead and ends the episode; at another
//   | | : | : |    stand the passenger gets out and waits. A pick-up or drop-off that is not
//   |Y| : |B: |    possible has reward -10.
#pragma once

#include <rlhost/environment.hpp>

#include "map.hpp"

namespace grids {

struct Taxi {
  static constexpr auto name = "taxi";
  static constexpr auto help = "Fetch a passenger from one stand and drive to another";

  struct State {
    int row, column, passenger, destination;
    bool operator==(const State&) const = default;
  };
  enum Action { south, north, east, west, pickup, dropoff };

  static constexpr int side_length = 5;
  static constexpr std::array<Cell, 4> stands{{{0, 0}, {0, 4}, {4, 0}, {4, 3}}};
  static constexpr int in_taxi = 4;  ///< The passenger location that follows the four stands.
  static inline const std::vector<std::string> location_names{"red", "green", "yellow", "blue",
                                                              "taxi"};
  static inline const std::vector<Move> action_moves{{1, 0},  {-1, 0}, {0, 1},
                                                     {0, -1}, {0, 0},  {0, 0}};
  /// Column c is at 2c + 1, between its two borders.
  static inline const Lines street_map{"|R: | : :G|", "| : | : : |", "| : : : : |", "| | : | : |",
                                       "|Y| : |B: |"};

  bool masked = false;

  void declare(rlhost::Parameters& p) {
    p.add("masked", masked,
          "Allow only the actions that change the state, which are Gymnasium's `action_mask`");
  }

  [[nodiscard]] rlhost::Description describe() const {
    Map map(side_length, side_length);
    for (const Cell stand : stands) map[stand] = street_map[stand.row][2 * stand.column + 1];
    return {
        .factors = {{"row", side_length},
                    {"column", side_length},
                    {"passenger", location_names},
                    {"destination", {location_names.begin(), location_names.begin() + in_taxi}}},
        .actions = {"south", "north", "east", "west", "pickup", "dropoff"},
        .step_limit = 200,
        .all_legal = !masked,
        .grid = rlhost::Grid{map.get_lines(), action_moves}};
  }

  static void start(rlhost::Outcomes<State>& out) {
    constexpr int route_count = 4 * 3;
    for (int cell = 0; cell < side_length * side_length; ++cell) {
      for (int from = 0; from < in_taxi; ++from) {
        for (int to = 0; to < in_taxi; ++to) {
          if (from != to)
            out.add(1.0 / (side_length * side_length * route_count),
                    {cell / side_length, cell % side_length, from, to});
        }
      }
    }
  }

  static bool terminal(State s) { return s.passenger == s.destination; }
  [[nodiscard]] bool legal(State s, int action) const {
    return !masked || get_next_state(s, action) != s;
  }

  static void outcomes(State s, int action, rlhost::Outcomes<State>& out) {
    const State next = get_next_state(s, action);
    if (terminal(next)) return out.add(1, next, 20, true);
    out.add(1, next, action >= pickup && next == s ? -10 : -1);
  }

  static std::string draw(State s) {
    Lines lines = street_map;
    lines[s.row][2 * s.column + 1] = '@';
    const std::string border = "+---------+\n";
    std::string rendering = border;
    for (const std::string& line : lines) rendering += line + '\n';
    if (terminal(s)) return rendering + border + "the passenger has arrived";
    return rlhost::text(rendering, border, "the passenger is ",
                        s.passenger == in_taxi ? "aboard" : "at " + location_names[s.passenger],
                        ", bound for ", location_names[s.destination]);
  }

 private:
  static State get_next_state(State s, int action) {
    const Cell cell{s.row, s.column};
    const auto stand = static_cast<int>(std::ranges::find(stands, cell) - stands.begin());
    if (stand < in_taxi && action == pickup && s.passenger == stand) s.passenger = in_taxi;
    if (stand < in_taxi && action == dropoff && s.passenger == in_taxi) s.passenger = stand;

    const Move move = action_moves[action];
    if (street_map[s.row][2 * s.column + 1 + move[1]] == '|') return s;
    const Cell next = clamp_to_grid(apply_move(cell, move), side_length, side_length);
    return {next.row, next.column, s.passenger, s.destination};
  }
};

}  // namespace grids
