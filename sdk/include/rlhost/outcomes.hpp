// The interface of a finite problem, which is defined by the outcomes of each state and action.
//
// Required members:
//   struct State { int row, column; };   an int for each factor, in order; or an integer, which is
//                                        the state index itself, counted from 0
//   Description describe();              may take a `const Host&`; checks and prepares parameters
//   void outcomes(State, int action, Outcomes<State>&) const;
// Optional members:
//   void start(Outcomes<State>&) const;  by default uniform over the non-terminal states
//   bool terminal(State) const;          a state with no legal action is also terminal
//   bool legal(State, int action) const;
//   auto legal_actions(State) const;     replaces `legal` if few of many actions are legal: a
//                                        vector or span of them, ascending
//   void sample(State, int action, Random&, Outcomes<State>&) const;
//                                        adds one drawn outcome; simulation then uses it
//   void measure(State, int action, double reward, bool terminated, std::span<double>) const;
//                                        the metrics of a step; action is -1 at the reset
//   int player(State) const;
//   std::string draw(State) const;       by default the grid's map, or the state's name; may also
//                                        take `bool terminated`
//   std::vector<NamedPolicy<State>> policies() const;
//   std::shared_ptr<const Model> model() const;
//                                        the same outcomes as compressed rows over all states, if
//                                        it can build them faster than by listing; else null
//   void begin_run(Random&);             if it varies by run
//   void begin_episode(std::int64_t);    if it varies over time; episodes count from 0
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <functional>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <vector>

#include <rlhost/description.hpp>
#include <rlhost/random.hpp>

namespace rlhost {

/// A number, or a distribution with a mean and a variance.
struct Reward {
  enum class Kind : std::int32_t { constant, normal, binomial, moments };

  double mean = 0, variance = 0;
  Kind kind = Kind::constant;
  std::int32_t trials = 0;

  Reward(double value = 0) : mean(value) {}  // NOLINT(google-explicit-constructor)

  static Reward normal(double mean, double deviation) {
    return {mean, deviation * deviation, Kind::normal};
  }
  static Reward binomial(int trials, double p) {
    return {trials * p, trials * p * (1 - p), Kind::binomial, trials};
  }
  static Reward bernoulli(double p) { return binomial(1, p); }
  /// The moments suffice to build the model. A class that uses this must simulate with its own
  /// `sample`.
  static Reward moments(double mean, double variance) { return {mean, variance, Kind::moments}; }

  [[nodiscard]] double draw(Random& random) const {
    if (variance == 0) return mean;
    if (kind == Kind::normal) return random.normal(mean, sqrt(variance));
    if (kind == Kind::binomial) return static_cast<double>(random.binomial(trials, mean / trials));
    throw std::logic_error("Reward::moments cannot be sampled; the class needs a `sample` member");
  }

 private:
  Reward(double m, double v, Kind k, std::int32_t n = 0)
      : mean(m), variance(v), kind(k), trials(n) {}
};

template <class State>
struct NamedPolicy {
  std::string name;
  std::function<int(State, std::int64_t time)> act;
  bool timed = false;  ///< Whether it depends on the time.
};

namespace detail {

struct Outcome {
  double probability;
  std::int64_t next;
  Reward reward;
  bool terminated;
};

template <class State>
using StateFields = std::array<int, sizeof(State) / sizeof(int)>;

template <class State>
std::int64_t encode_state(const Spaces& spaces, State state) {
  if constexpr (std::is_integral_v<State>) {
    const auto index = static_cast<std::int64_t>(state);
    if (index < 0 || index >= spaces.states()) {
      throw std::out_of_range(text("the state ", index, " is outside 0 to ", spaces.states() - 1));
    }
    return index;
  } else {
    return spaces.encode(std::bit_cast<StateFields<State>>(state));
  }
}

template <class State>
State decode_state(const Spaces& spaces, std::int64_t index) {
  if constexpr (std::is_integral_v<State>) {
    return static_cast<State>(index);
  } else {
    StateFields<State> fields{};
    spaces.decode(index, fields);
    return std::bit_cast<State>(fields);
  }
}

}  // namespace detail

/// Collects the possible outcomes. A successor may be listed twice, and probability 0 is ignored.
template <class State>
class Outcomes {
 public:
  Outcomes(const Spaces& spaces, std::int64_t from, std::vector<detail::Outcome>& list)
      : spaces_(spaces), from_(from), list_(list) {}

  void add(double probability, State next, Reward reward = 0, bool terminated = false) {
    if (probability == 0) return;
    list_.push_back({probability, detail::encode_state(spaces_, next), reward, terminated});
  }

  /// Ends the episode where no state describes the result, such as a bust hand.
  void end(double probability, Reward reward) {
    if (probability != 0) list_.push_back({probability, from_, reward, true});
  }

 private:
  const Spaces& spaces_;
  std::int64_t from_;
  std::vector<detail::Outcome>& list_;
};

}  // namespace rlhost
