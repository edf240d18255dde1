// The description that an environment returns from its `describe` member.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <rlhost/abi.h>
#include <rlhost/detail/sized.hpp>
#include <rlhost/error.hpp>

namespace rlhost {

/// One coordinate of a state.
struct Factor {
  std::string name;
  std::int64_t first = 0, count = 0;
  std::vector<std::string> labels;

  /// The values 0 .. size - 1.
  Factor(std::string factor_name, std::int64_t size) : name(std::move(factor_name)), count(size) {}
  /// The values low .. high.
  Factor(std::string factor_name, std::int64_t low, std::int64_t high)
      : name(std::move(factor_name)), first(low), count(high - low + 1) {}
  /// Named values, numbered from `low`.
  Factor(std::string factor_name, std::vector<std::string> names, std::int64_t low = 0)
      : name(std::move(factor_name)),
        first(low),
        count(std::ssize(names)),
        labels(std::move(names)) {}
};

/// One coordinate of a real vector.
struct Interval {
  std::string name;
  double low = 0, high = 0;
};

/// Declares that two factors are a position on a map, so that plots can show paths and arrows.
struct Grid {
  std::vector<std::string> map{};           ///< '.' is open, '#' a wall, others are marks.
  std::vector<std::array<int, 2>> moves{};  ///< Rows down and columns right, for each action.
  int row_factor = 0, column_factor = 1;
};

struct Description {
  std::vector<Factor> factors{};        ///< The factors of the state index, if there is one.
  std::vector<Interval> vector{};       ///< The coordinates of the real observation, if any.
  std::vector<std::string> actions{};   ///< The names of the discrete actions, if any.
  std::vector<Interval> real_action{};  ///< The coordinates of the action, if it is real.
  double discount = 1;
  std::int64_t horizon = 0;     ///< If positive, episodes end after this many steps.
  bool average_reward = false;  ///< Maximise the gain. Implies `continuing`.
  bool continuing = false;      ///< Episodes never terminate.
  std::int64_t step_limit = 0;
  bool varies_by_run = false;
  bool varies_over_time = false;
  bool two_players = false;
  bool all_states = false;  ///< The model has every combination of factors, reachable or not.
  bool all_legal = false;   ///< `legal` is always true with these parameters; no mask is kept.
  std::vector<std::string> metrics{};
  std::vector<std::string> gauges{};
  std::optional<Grid> grid{};
};

/// The names "first" .. "last", for actions that are numbers.
inline std::vector<std::string> numbered(std::int64_t first, std::int64_t last) {
  std::vector<std::string> names;
  for (std::int64_t i = first; i <= last; ++i) names.push_back(text(i));
  return names;
}

/// Wraps an rlhost_description, and converts between state indices and factors.
class Spaces {
 public:
  Spaces() = default;
  explicit Spaces(const rlhost_description& description)
      : description_(detail::copy_sized_struct(&description)) {
    while (description_.actions != nullptr && description_.actions[action_count_] != nullptr)
      ++action_count_;
    state_count_ = description_.factor_count > 0 ? 1 : 0;
    for (const rlhost_factor& factor : factors()) {
      if (factor.count < 1)
        throw Invalid(
            text("the factor '", factor.name, "' has no values: its count is ", factor.count));
      if (__builtin_mul_overflow(state_count_, factor.count, &state_count_)) {
        throw Invalid(text("the factors allow more than 2^63 states: the product overflows at '",
                           factor.name, "'"));
      }
    }
  }

  [[nodiscard]] const rlhost_description& description() const { return description_; }
  /// The number of state indices; 0 if observations are only vectors.
  [[nodiscard]] std::int64_t states() const { return state_count_; }
  /// The number of discrete actions; 0 if actions are real.
  [[nodiscard]] int actions() const { return action_count_; }
  [[nodiscard]] bool masked() const { return has_trait(RLHOST_MASKED); }
  /// The number of 64-bit words in a lane's legal-action mask; 0 if every action is always legal.
  [[nodiscard]] int legal_words() const { return masked() ? (action_count_ + 63) / 64 : 0; }
  [[nodiscard]] bool has_trait(std::uint64_t trait) const {
    return (description_.traits & trait) != 0;
  }
  [[nodiscard]] std::span<const rlhost_factor> factors() const {
    return {description_.factors, static_cast<std::size_t>(description_.factor_count)};
  }
  [[nodiscard]] std::span<const rlhost_interval> vector() const {
    return {description_.vector, static_cast<std::size_t>(description_.vector_size)};
  }
  [[nodiscard]] std::span<const rlhost_interval> real_action() const {
    return {description_.real_action, static_cast<std::size_t>(description_.real_action_size)};
  }
  [[nodiscard]] const char* action_name(std::int64_t action) const {
    return description_.actions[action];
  }

  /// The state index of one value for each factor.
  template <class Values>
  [[nodiscard]] std::int64_t encode(const Values& values) const {
    std::int64_t state = 0;
    for (std::size_t i = 0; i < values.size(); ++i) {
      const rlhost_factor& factor = description_.factors[i];
      const std::int64_t digit = values[i] - factor.first;
      if (digit < 0 || digit >= factor.count) throw_out_of_range(factor, values[i]);
      state = state * factor.count + digit;
    }
    return state;
  }

  template <class Values>
  void decode(std::int64_t state, Values& values) const {
    for (std::size_t i = values.size(); i-- > 0;) {
      const rlhost_factor& factor = description_.factors[i];
      values[i] = static_cast<Values::value_type>(factor.first + state % factor.count);
      state /= factor.count;
    }
  }

  static std::string label(const rlhost_factor& factor, std::int64_t value) {
    const bool has_labels = factor.labels != nullptr && factor.labels[0] != nullptr;
    return has_labels ? factor.labels[value - factor.first] : text(value);
  }

  /// Returns the label if there is one factor, and otherwise text such as "row=3 column=0".
  [[nodiscard]] std::string state_name(std::int64_t state) const {
    if (factors().size() == 1) return label(factors()[0], factors()[0].first + state);
    std::vector<std::int64_t> values(factors().size());
    decode(state, values);
    std::string name;
    for (std::size_t i = 0; i < values.size(); ++i) {
      name += text(i > 0 ? " " : "", factors()[i].name, "=", label(factors()[i], values[i]));
    }
    return name;
  }

 private:
  [[noreturn, gnu::noinline]] static void throw_out_of_range(const rlhost_factor& factor,
                                                             std::int64_t value) {
    throw std::out_of_range(text("a state has ", factor.name, " = ", value, ", outside ",
                                 factor.first, " to ", factor.first + factor.count - 1));
  }

  rlhost_description description_{};
  std::int64_t state_count_ = 0;
  int action_count_ = 0;
};

}  // namespace rlhost
