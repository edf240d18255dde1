// The hot-dog stand (Technion course 046203, lecture notes, which leave the numbers open).
//
// Each hour the owner orders hot dogs, which arrive at once, and then meets Poisson demand from
// stock, oldest first. Unmet demand is lost. The reward is revenue less the cost of the order. The
// stand opens empty at 08:00 and closes at 22:00, when the remaining stock has no value.
//
//   shelf_life   a hot dog can be sold in that many hours, counting the one it is bought in
//   rush         demand doubles from 12:00 to 14:00
//   non_stop     the stand never closes, and inflation discounts the future
#pragma once

#include <optional>
#include <string>
#include <vector>

#include <rlhost/environment.hpp>

namespace operations {

class HotDogStand {
 public:
  static constexpr auto name = "hot_dog_stand";
  static constexpr auto help = "Order stock each hour to meet random demand";

  /// The hour if it matters, then the stock of each age, as digits in base capacity + 1.
  using State = std::int64_t;

  void declare(rlhost::Parameters& p) {
    p.add("cost", cost_, "The purchase cost of a hot dog").range(0, 1e100);
    p.add("price", price_, "The sale price of a hot dog").range(0, 1e100);
    p.add("rate", rate_, "The mean demand in an hour").range(0, 10'000);
    p.add("capacity", capacity_, "The maximum stock after ordering").range(1, 1000);
    p.add("shelf_life", shelf_life_,
          "The number of hours for which a hot dog can be sold; by default unlimited")
        .range(1, 48);
    p.add("rush", rush_, "Whether demand doubles from 12:00 to 14:00");
    p.add("non_stop", non_stop_, "Whether the stand never closes");
    p.add("inflation", inflation_, "The yearly rate that discounts a non-stop stand; 0.03 is 3%")
        .range(0, 1e100);
  }

  rlhost::Description describe() {
    normal_demand_ = rlhost::Count::poisson(rate_);
    rush_demand_ = rlhost::Count::poisson(2 * rate_);
    std::vector<rlhost::Factor> factors;
    if (!non_stop_ || rush_) {
      first_hour_ = non_stop_ ? 0 : opening_hour;
      hour_count_ = non_stop_ ? 24 : closing_hour - opening_hour;
      factors.emplace_back("hour", first_hour_, first_hour_ + hour_count_ - 1);
    }
    add_age_groups(factors);
    constexpr double hours_per_year = 8760;
    const double discount =
        non_stop_ ? rlhost::exp(-rlhost::log(1 + inflation_) / hours_per_year) : 1;
    return {.factors = factors,
            .actions = rlhost::numbered(0, capacity_),
            .discount = discount,
            .average_reward = non_stop_ && discount == 1,
            .continuing = non_stop_};
  }

  void start(rlhost::Outcomes<State>& out) const { out.add(1, get_empty_state(opening_hour)); }

  [[nodiscard]] bool legal(State state, int order) const {
    return get_stock(state) + order <= capacity_;
  }

  void outcomes(State state, int order, rlhost::Outcomes<State>& out) const {
    const int current_hour = get_hour(state);
    const rlhost::Count& demand =
        rush_ && (current_hour == 12 || current_hour == 13) ? rush_demand_ : normal_demand_;
    const bool closes = !non_stop_ && current_hour + 1 == closing_hour;
    const int supply = get_stock(state) + order;
    // Outcomes are listed from maximal sales down to none. The newest stock is the first to remain
    // unsold.
    int sales = supply;
    State next = get_empty_state(closes ? current_hour : current_hour + 1);
    const auto add_outcome = [&] {
      out.add(demand.capped(sales, supply), next, price_ * sales - cost_ * order, closes);
    };
    const auto add_unsold_outcomes = [&](int count, State next_stride) {
      for (int i = 0; i < count; ++i) {
        --sales;
        next += next_stride;
        add_outcome();
      }
    };
    add_outcome();
    add_unsold_outcomes(order, fresh_stride_);
    for (const AgeGroup& group : age_groups_)
      add_unsold_outcomes(get_group_stock(state, group), group.next_stride);
  }

  [[nodiscard]] std::string draw(State state, bool terminated) const {
    if (terminated) return rlhost::text(closing_hour, ":00  closed");
    std::string rendering = hour_count_ > 1 ? rlhost::text(get_hour(state), ":00  ") : "";
    rendering += rlhost::text("stock ", get_stock(state), " of ", capacity_);
    for (std::size_t i = 0; age_groups_.size() > 1 && i < age_groups_.size(); ++i) {
      rendering +=
          rlhost::text("\n  ", get_group_stock(state, age_groups_[i]), " aged ", i + 1, " h");
    }
    return rendering;
  }

  [[nodiscard]] std::vector<rlhost::NamedPolicy<State>> policies() const {
    return {
        {"fill_up", [this](State state, std::int64_t) { return capacity_ - get_stock(state); }}};
  }

 private:
  static constexpr int opening_hour = 8, closing_hour = 22;

  /// The hot dogs of one age, or of any age if none spoils.
  struct AgeGroup {
    State stride;       // The weight of one unit in the state index.
    State next_stride;  // Its weight in the next state index if unsold: 0 if it spoils.
  };

  void add_age_groups(std::vector<rlhost::Factor>& factors) {
    const bool spoils = shelf_life_ && (non_stop_ || *shelf_life_ < hour_count_);
    const int age_count = spoils ? *shelf_life_ - 1 : 1;
    // Strides are assigned from the oldest stock, which is the last digit, to the newest.
    fresh_stride_ = spoils ? 0 : 1;
    for (int age = age_count; age > 0; --age) {
      if (hour_stride_ > INT64_MAX / hour_count_ / (capacity_ + 1)) {
        throw rlhost::Invalid(
            "shelf_life",
            rlhost::text(age_count + 1, " hours with `capacity` = ", capacity_,
                         " gives more than 2^63 states; reduce `shelf_life` or `capacity`"));
      }
      age_groups_.insert(age_groups_.begin(), {hour_stride_, fresh_stride_});
      fresh_stride_ = hour_stride_;
      hour_stride_ *= capacity_ + 1;
    }
    for (int age = 1; age <= age_count; ++age) {
      factors.emplace_back(spoils ? rlhost::text("aged_", age) : "stock", capacity_ + 1);
    }
    if (age_count == 0) factors.emplace_back("stock", 1);
  }

  [[nodiscard]] int get_hour(State state) const {
    return first_hour_ + static_cast<int>(state / hour_stride_);
  }
  [[nodiscard]] State get_empty_state(int time) const {
    return (time - first_hour_) % hour_count_ * hour_stride_;
  }
  [[nodiscard]] int get_group_stock(State state, const AgeGroup& group) const {
    return static_cast<int>(state / group.stride % (capacity_ + 1));
  }
  [[nodiscard]] int get_stock(State state) const {
    int sum = 0;
    for (const AgeGroup& group : age_groups_) sum += get_group_stock(state, group);
    return sum;
  }

  double cost_ = 2, price_ = 5, rate_ = 3, inflation_ = 0.03;
  int capacity_ = 12;
  std::optional<int> shelf_life_;
  bool rush_ = false, non_stop_ = false;

  rlhost::Count normal_demand_, rush_demand_;
  int first_hour_ = 0, hour_count_ = 1;
  State hour_stride_ = 1, fresh_stride_ = 1;
  std::vector<AgeGroup> age_groups_;  // Newest first.
};

}  // namespace operations
