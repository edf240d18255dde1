// Cart-pole (Sutton and Barto, example 3.4), with the rules of Gymnasium's CartPole-v1.
//
// A force F of 10 N pushes a cart of mass M left or right. A pole of mass m and length 2l is hinged
// on the cart, at an angle θ from upright. There is no friction:
//
//   a = (F + m l θ̇² sin θ) / (M + m)
//   θ̈ = (g sin θ − a cos θ) / (l (4/3 − m cos²θ / (M + m)))
//   ẍ = a − m l θ̈ cos θ / (M + m)
//
// A step is 0.02 s of Euler's method and has reward 1, including the last step. The episode ends
// when the cart is past ±2.4 m or the pole past ±12°. Each coordinate starts uniformly in ±0.05.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include <rlhost/environment.hpp>

#include "physics.hpp"

namespace control {

struct CartPole {
  static constexpr auto name = "cart_pole";
  static constexpr auto help = "Balance a pole by pushing the cart that it stands on";

  static constexpr double gravity = 9.8, force_magnitude = 10, time_step = 0.02;
  static constexpr double pole_mass = 0.1, total_mass = 1 + pole_mass, half_length = 0.5;
  static constexpr double max_position = 2.4, max_angle = 12 * std::numbers::pi / 180;
  /// With a higher initial speed, one step could leave the bounds of an observation.
  static constexpr double max_start_speed = 10;

  double position = 0, velocity = 0, angle = 0, angular_velocity = 0;
  std::optional<std::array<double, 4>> start;

  void declare(rlhost::Parameters& p) {
    p.add("start", start,
          "A fixed start state [position, velocity, angle, angular_velocity]; by default it is "
          "random");
  }

  [[nodiscard]] rlhost::Description describe() const {
    if (start)
      check_start(*start, make_observation_bounds(max_position, max_angle, max_start_speed));
    return {.vector = make_observation_bounds(2 * max_position, 2 * max_angle, rlhost::infinity),
            .actions = {"left", "right"},
            .step_limit = 500};
  }

  void reset(rlhost::Random& random) {
    const auto sample_coordinate = [&](int i) {
      return start ? (*start)[i] : random.uniform(-0.05, 0.05);
    };
    position = sample_coordinate(0);
    velocity = sample_coordinate(1);
    angle = sample_coordinate(2);
    angular_velocity = sample_coordinate(3);
  }

  RLHOST_INLINE rlhost::Step step(int action, rlhost::Random& /*random*/) {
    constexpr double mass_ratio = pole_mass / total_mass;
    const double force = force_magnitude * (2 * action - 1);
    const double cos = cosine(angle);
    const double sin = sine(angle);
    const double a =
        force / total_mass + mass_ratio * half_length * angular_velocity * angular_velocity * sin;
    const double angular_acceleration =
        (gravity * sin - a * cos) / (half_length * (4.0 / 3 - mass_ratio * cos * cos));
    const double acceleration = a - mass_ratio * half_length * angular_acceleration * cos;

    position += time_step * velocity;
    velocity += time_step * acceleration;
    angle += time_step * angular_velocity;
    angular_velocity += time_step * angular_acceleration;
    return {.reward = 1,
            .terminated = rlhost::abs(position) > max_position || rlhost::abs(angle) > max_angle};
  }

  void observe(std::span<double> out) const {
    out[0] = position;
    out[1] = velocity;
    out[2] = angle;
    out[3] = angular_velocity;
  }

  /// The pole's angle is exaggerated: 12° is drawn as one column per row.
  [[nodiscard]] std::string draw() const {
    constexpr int height = 6;
    constexpr int track_width = 49;
    const int cart_column =
        height + get_cell_index(position, -max_position, max_position, track_width);
    const double relative_angle = std::clamp(angle / max_angle, -1.0, 1.0);
    const char pole_symbol = "\\|/"[get_cell_index(relative_angle, -1, 1, 3)];
    std::string rendering;
    for (int row = height; row > 0; --row) {
      rendering +=
          std::string(cart_column + std::lround(relative_angle * row), ' ') + pole_symbol + '\n';
    }
    return rlhost::text(rendering, std::string(cart_column - 1, ' '), "[@]\n",
                        std::string(height, ' '), std::string(track_width, '='), "\nposition ",
                        round_for_display(position), ", velocity ", round_for_display(velocity),
                        ", angle ", round_for_display(angle), ", angular velocity ",
                        round_for_display(angular_velocity));
  }

 private:
  static std::vector<rlhost::Interval> make_observation_bounds(double position_limit,
                                                               double angle_limit,
                                                               double speed_limit) {
    return {{"position", -position_limit, position_limit},
            {"velocity", -speed_limit, speed_limit},
            {"angle", -angle_limit, angle_limit},
            {"angular_velocity", -speed_limit, speed_limit}};
  }
};

}  // namespace control
