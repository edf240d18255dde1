// Jack's car rental (Sutton and Barto, example 4.2 and exercise 4.7).
//
// The state is the number of cars at each of two sites at night. In a step:
//   1. Jack moves cars from site 1 to site 2, or back if the action is negative, and pays for the
//      move and for parking.
//   2. Poisson requests arrive at each site, and each that finds a car earns the credit.
//   3. Poisson returns arrive, to be rented from the next day.
// Cars beyond a site's maximum are removed. The tail of each distribution is assigned to its cap.
// The exercise is free_moves 1 and parking_fee 4.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <rlhost/environment.hpp>

namespace operations {

/// The daily dynamics of one site, which are independent of the other site's.
class RentalSite {
 public:
  struct Day {
    int rented, cars;
  };
  /// A number of cars at night, with its probability and the conditional moments of the day's
  /// rentals.
  struct Night {
    int cars = 0;
    double probability = 0, mean_rented = 0, variance = 0;
  };

  RentalSite() = default;
  RentalSite(int max_cars, double request_rate, double return_rate)
      : max_cars_(max_cars),
        requests_(rlhost::Count::poisson(request_rate)),
        returns_(rlhost::Count::poisson(return_rate)) {
    for (int morning = 0; morning <= max_cars; ++morning)
      nights_.push_back(tabulate_nights(morning));
  }

  /// Returns the possible nights in ascending order of `cars`.
  [[nodiscard]] std::span<const Night> get_nights(int morning) const { return nights_[morning]; }

  Day sample_day(int morning, rlhost::Random& random) const {
    const int rented = requests_.draw(morning, random);
    const int remaining = morning - rented;
    return {rented, remaining + returns_.draw(max_cars_ - remaining, random)};
  }

 private:
  [[nodiscard]] std::vector<Night> tabulate_nights(int morning) const {
    std::vector<Night> nights;
    for (int cars = 0; cars <= max_cars_; ++cars) {
      double night_probability = 0;
      double sum = 0;
      double square_sum = 0;
      for (int rented = std::max(0, morning - cars); rented <= morning; ++rented) {
        const int remaining = morning - rented;
        const double probability = requests_.capped(rented, morning) *
                                   returns_.capped(cars - remaining, max_cars_ - remaining);
        night_probability += probability;
        sum += probability * rented;
        square_sum += probability * rented * rented;
      }
      if (night_probability == 0) continue;
      const double mean = sum / night_probability;
      nights.push_back({cars, night_probability, mean,
                        std::max(0.0, square_sum / night_probability - mean * mean)});
    }
    return nights;
  }

  int max_cars_ = 0;
  rlhost::Count requests_, returns_;
  std::vector<std::vector<Night>> nights_;
};

struct CarRental {
  static constexpr auto name = "car_rental";
  static constexpr auto help = "Move cars between two rental sites overnight";

  struct State {
    int site_1, site_2;
  };
  /// The cars after a move, and the cost of moving and parking.
  struct Morning {
    int site_1, site_2;
    double cost;
  };

  int max_cars = 20, max_move = 5, free_moves = 0, parking_limit = 10;
  double move_cost = 2, credit = 10, parking_fee = 0;
  std::array<double, 2> request_rates{3, 4}, return_rates{3, 2};
  std::optional<std::array<int, 2>> start_cars;
  std::array<RentalSite, 2> sites;

  void declare(rlhost::Parameters& p) {
    constexpr int max_car_count = 200;
    p.add("max_cars", max_cars, "The maximum number of cars at a site").range(1, max_car_count);
    p.add("max_move", max_move, "The maximum number of cars moved in a night")
        .range(0, max_car_count);
    p.add("move_cost", move_cost, "The cost of moving a car").range(0, 1e100);
    p.add("credit", credit, "The reward for each rental").range(0, 1e100);
    p.add("request_rates", request_rates, "The mean number of requests per day at each site")
        .range(0, 10'000);
    p.add("return_rates", return_rates, "The mean number of returns per day at each site")
        .range(0, 10'000);
    p.add("free_moves", free_moves, "The number of cars moved from site 1 to site 2 at no cost")
        .at_least(0);
    p.add("parking_limit", parking_limit, "The maximum number of cars that a site parks at no cost")
        .at_least(0);
    p.add("parking_fee", parking_fee,
          "The cost for a site that exceeds `parking_limit` after the move")
        .range(0, 1e100);
    p.add("start", start_cars,
          "The initial number of cars at each site; by default uniformly random")
        .at_least(0);
  }

  rlhost::Description describe() {
    if (start_cars && std::max((*start_cars)[0], (*start_cars)[1]) > max_cars) {
      throw rlhost::Invalid(
          "start", rlhost::text("[", (*start_cars)[0], ", ", (*start_cars)[1],
                                "] exceeds `max_cars`: a site holds at most ", max_cars, " cars"));
    }
    for (int i = 0; i < 2; ++i) sites[i] = {max_cars, request_rates[i], return_rates[i]};
    return {.factors = {{"site_1", max_cars + 1}, {"site_2", max_cars + 1}},
            .actions = rlhost::numbered(-max_move, max_move),
            .discount = 0.9,
            .continuing = true,
            .all_states = true};
  }

  void start(rlhost::Outcomes<State>& out) const {
    if (start_cars) return out.add(1, {(*start_cars)[0], (*start_cars)[1]});
    const int level_count = max_cars + 1;
    for (int i = 0; i < level_count * level_count; ++i) {
      out.add(1.0 / (level_count * level_count), {i / level_count, i % level_count});
    }
  }

  [[nodiscard]] bool legal(State cars, int action) const {
    const int moved = action - max_move;
    return moved <= cars.site_1 && -moved <= cars.site_2;
  }

  [[nodiscard]] Morning apply_move(State cars, int action) const {
    const int moved = action - max_move;
    Morning morning{std::min(cars.site_1 - moved, max_cars),
                    std::min(cars.site_2 + moved, max_cars),
                    move_cost * (moved > 0 ? std::max(0, moved - free_moves) : -moved)};
    if (morning.site_1 > parking_limit) morning.cost += parking_fee;
    if (morning.site_2 > parking_limit) morning.cost += parking_fee;
    return morning;
  }

  void outcomes(State cars, int action, rlhost::Outcomes<State>& out) const {
    const Morning morning = apply_move(cars, action);
    for (const RentalSite::Night first : sites[0].get_nights(morning.site_1)) {
      for (const RentalSite::Night second : sites[1].get_nights(morning.site_2)) {
        out.add(first.probability * second.probability, {first.cars, second.cars},
                rlhost::Reward::moments(
                    credit * (first.mean_rented + second.mean_rented) - morning.cost,
                    credit * credit * (first.variance + second.variance)));
      }
    }
  }

  void sample(State cars, int action, rlhost::Random& random, rlhost::Outcomes<State>& out) const {
    const Morning morning = apply_move(cars, action);
    const RentalSite::Day first = sites[0].sample_day(morning.site_1, random);
    const RentalSite::Day second = sites[1].sample_day(morning.site_2, random);
    out.add(1, {first.cars, second.cars}, credit * (first.rented + second.rented) - morning.cost);
  }

  [[nodiscard]] std::string draw(State cars) const {
    const auto draw_site = [&](int count) {
      return rlhost::text(std::string(count, '#'), std::string(max_cars - count, '.'), ' ', count);
    };
    return "site 1  " + draw_site(cars.site_1) + "\nsite 2  " + draw_site(cars.site_2);
  }

  [[nodiscard]] std::vector<rlhost::NamedPolicy<State>> policies() const {
    return {{"never_move",
             [no_move_action = max_move](State, std::int64_t) { return no_move_action; }}};
  }
};

}  // namespace operations
