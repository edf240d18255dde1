// The dynamics that both mountain cars share. The ground's height is sin 3x, and a step is
//
//   v ← clip(v + a − 0.0025 cos 3x, ±0.07)      x ← clip(x + v, −1.2 .. 0.6)
//
// where a is the engine's acceleration. The left end is a wall that stops the car. The car starts
// at rest, uniformly in −0.6 .. −0.4.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include <rlhost/environment.hpp>

#include "physics.hpp"

namespace control {

struct Valley {
  static constexpr double min_position = -1.2, max_position = 0.6;
  static constexpr double max_speed = 0.07;
  static constexpr double gravity = 0.0025;

  double goal;
  double position = 0, velocity = 0;
  std::optional<std::array<double, 2>> start{};

  explicit Valley(double goal) : goal(goal) {}

  void declare(rlhost::Parameters& p) {
    p.add("start", start, "A fixed start state [position, velocity]; by default it is random");
  }

  /// Checks the parameters, and returns the coordinates of an observation.
  [[nodiscard]] std::vector<rlhost::Interval> make_observation_bounds() const {
    std::vector<rlhost::Interval> bounds{{"position", min_position, max_position},
                                         {"velocity", -max_speed, max_speed}};
    if (start) check_start(*start, bounds);
    return bounds;
  }

  void reset(rlhost::Random& random) {
    position = start ? (*start)[0] : random.uniform(-0.6, -0.4);
    velocity = start ? (*start)[1] : 0;
  }

  /// Returns whether the car has reached the goal.
  RLHOST_INLINE bool advance(double acceleration) {
    using rlhost::max, rlhost::min;
    velocity += acceleration - gravity * cosine(3 * position);
    velocity = min(max(velocity, -max_speed), max_speed);
    position = min(max(position + velocity, min_position), max_position);
    if (position == min_position && velocity < 0) velocity = 0;
    return position >= goal && velocity >= 0;
  }

  void observe(std::span<double> out) const {
    out[0] = position;
    out[1] = velocity;
  }

  [[nodiscard]] std::string draw() const {
    constexpr int rows = 10;
    constexpr int columns = 60;
    std::string rendering;
    for (int row = 0; row < rows; ++row) rendering += std::string(columns, ' ') + '\n';
    const auto draw_symbol = [&](int column, char symbol) {
      const double x = min_position + (column + 0.5) / columns * (max_position - min_position);
      rendering[get_cell_index(-sine(3 * x), -1, 1, rows) * (columns + 1) + column] = symbol;
    };
    for (int column = 0; column < columns; ++column) draw_symbol(column, '.');
    draw_symbol(get_cell_index(goal, min_position, max_position, columns), 'G');
    draw_symbol(get_cell_index(position, min_position, max_position, columns), '@');
    return rlhost::text(rendering, "position ", round_for_display(position), ", velocity ",
                        round_for_display(velocity));
  }
};

}  // namespace control
