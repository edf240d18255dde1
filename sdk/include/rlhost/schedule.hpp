// Rates that may decay during learning: step sizes and exploration rates.
//
//   0.1                                                   constant
//   "1/n"                                                 by visit: a sample average
//   {"initial": 0.1, "decay": "1/n", "per": "update"}     also "1/sqrt(n)"
//   {"initial": 1, "decay": 0.99, "per": "episode", "minimum": 0.01}
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include <rlhost/math.hpp>
#include <rlhost/parameters.hpp>
#include <rlhost/task.hpp>

namespace rlhost {

struct Schedule {
  enum class Decay { none, inverse, inverse_sqrt, geometric };
  /// What n counts. A visit is an update of the same state, or state and action.
  enum class Per { visit, update, episode };

  double initial = 0;
  Decay decay = Decay::none;
  Per per = Per::visit;
  double log_factor = 0;  ///< The logarithm of the factor of a geometric decay.
  double minimum = 0;

  static constexpr Schedule sample_average() { return {.initial = 1, .decay = Decay::inverse}; }

  [[nodiscard]] bool constant() const { return decay == Decay::none; }
  [[nodiscard]] bool by_visit() const { return !constant() && per == Per::visit; }

  /// The n-th rate, counting from 1.
  template <class Real>
  RLHOST_INLINE Real operator()(const Real& n) const {
    if (decay == Decay::inverse) return max(initial / n, minimum);
    if (decay == Decay::inverse_sqrt) return max(initial / sqrt(n), minimum);
    if (decay == Decay::geometric) return max(initial * exp(log_factor * (n - 1.0)), minimum);
    return initial;
  }
};

/// A schedule with the counts of one run. A cell is the unit whose visits are counted: a state or a
/// pair.
class Rate {
 public:
  Rate() = default;
  Rate(const Schedule& schedule, std::int64_t cells)
      : schedule_(schedule), by_visit_(schedule.by_visit()), counts_(by_visit_ ? cells : 1, 1.0) {}
  /// Creates a cell for each state and column, and accounts for their memory in `task`.
  Rate(const Schedule& schedule, Task& task, int columns = 1)
      : Rate(schedule, schedule.by_visit() ? task.reserve(task.states(), columns) : 1) {
    columns_ = columns;
  }

  /// The rate for the next update of a cell.
  [[nodiscard]] RLHOST_INLINE double operator()(std::int64_t cell = 0) const {
    if (schedule_.constant()) return schedule_.initial;
    const double n = counts_[by_visit_ ? cell : 0];
    return schedule_.decay == Schedule::Decay::inverse ? schedule_(n) : evaluate_out_of_line(n);
  }
  /// Returns that rate and counts the update.
  RLHOST_INLINE double next(std::int64_t cell = 0) {
    if (schedule_.constant()) return schedule_.initial;
    const double rate = (*this)(cell);
    if (schedule_.per != Schedule::Per::episode) ++counts_[by_visit_ ? cell : 0];
    return rate;
  }
  /// Calls `next` for the step's state, or for its pair if there is a column for each action. It
  /// also counts the end of an episode.
  double next(const Transition& step) {
    const double rate = next(columns_ == 1 ? step.state : step.state * columns_ + step.action);
    if (step.ended()) end_episode();
    return rate;
  }
  void end_episode() {
    if (schedule_.per == Schedule::Per::episode) ++counts_[0];
  }

 private:
  [[nodiscard, gnu::noinline]] double evaluate_out_of_line(double n) const { return schedule_(n); }

  Schedule schedule_;
  bool by_visit_ = false;
  int columns_ = 1;
  std::vector<double> counts_;
};

/// A default must be a constant or the sample average.
template <>
struct ParameterType<Schedule> {
  [[gnu::cold]] static Declaration describe(const Schedule& initial) {
    const Value inverse{.kind = RLHOST_TEXT, .text = "1/n"};
    const auto real = [](double number) { return Value{.kind = RLHOST_REAL, .number = number}; };
    const std::vector<std::string> decays{"1/n", "1/sqrt(n)"};
    return {.kinds = RLHOST_REAL | RLHOST_TEXT | RLHOST_OBJECT,
            .default_value = initial.constant() ? real(initial.initial) : inverse,
            .minimum = 0,
            .choices = decays,
            .fields = {{"initial", "The initial rate", RLHOST_REAL, real(1), 0},
                       {"decay", "The decay as a function of n, or the factor of a geometric decay",
                        RLHOST_REAL | RLHOST_TEXT, inverse, 1e-9, 1, decays},
                       {.name = "per",
                        .help = "The event that n counts",
                        .kinds = RLHOST_TEXT,
                        .default_value = {.kind = RLHOST_TEXT, .text = "visit"},
                        .choices = {"visit", "update", "episode"}},
                       {"minimum", "The minimum rate", RLHOST_REAL, real(0), 0, 1}}};
  }

  static void assign(Schedule& schedule, const rlhost_value& value) {
    if (value.kind == RLHOST_OBJECT) {
      const std::string_view per = value.items[2].text;
      schedule = {.initial = value.items[0].number,
                  .per = per == "visit"    ? Schedule::Per::visit
                         : per == "update" ? Schedule::Per::update
                                           : Schedule::Per::episode,
                  .minimum = value.items[3].number};
      assign_decay(schedule, value.items[1]);
    } else if (value.kind == RLHOST_TEXT) {
      schedule = {.initial = 1};
      assign_decay(schedule, value);
    } else {
      schedule = {.initial = value.number};
    }
  }

 private:
  static void assign_decay(Schedule& schedule, const rlhost_value& value) {
    if (value.kind != RLHOST_TEXT) {
      schedule.decay = Schedule::Decay::geometric;
      schedule.log_factor = log(value.number);
    } else if (std::string_view(value.text) == "1/n") {
      schedule.decay = Schedule::Decay::inverse;
    } else {
      schedule.decay = Schedule::Decay::inverse_sqrt;
    }
  }
};

}  // namespace rlhost
