// A type-erased finite problem over state indices, so that the code that enumerates and samples it
// is compiled once and not for each class.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <rlhost/detail/contract/members.hpp>
#include <rlhost/outcomes.hpp>

namespace rlhost::detail {

class Problem {
 public:
  /// Probabilities that sum to within this of 1 are rescaled, and others are rejected.
  static constexpr double sum_tolerance = 1e-6;

  explicit Problem(const Spaces& spaces) : spaces(spaces) {}
  virtual ~Problem() = default;

  [[nodiscard]] virtual std::unique_ptr<Problem> clone() const = 0;
  virtual void begin_run(Random& random) = 0;
  virtual void begin_episode(std::int64_t episode) = 0;
  [[nodiscard]] virtual bool has_start() const = 0;
  [[nodiscard]] virtual bool has_sampler() const = 0;
  /// Lists the legal actions: none in a terminal state.
  virtual void list_actions(std::int64_t state, std::vector<int>& list) const = 0;
  [[nodiscard]] virtual bool is_terminal(std::int64_t state) const = 0;
  virtual void measure(std::int64_t state, int action, double reward, bool terminated,
                       std::span<double> metrics) const = 0;
  [[nodiscard]] virtual int get_player(std::int64_t state) const = 0;
  [[nodiscard]] virtual std::optional<std::string> draw(std::int64_t state,
                                                        bool terminated) const = 0;

  /// Lists the outcomes of the reset. The class must have `start`.
  void list_start_outcomes(std::vector<Outcome>& list) const {
    list.clear();
    append_start_outcomes(list);
    normalise(list, [] { return std::string("the start"); });
    for (const Outcome& outcome : list) {
      if (!outcome.terminated && (outcome.reward.mean != 0 || outcome.reward.variance != 0)) {
        throw std::logic_error(text("`start` lists a non-terminal outcome whose reward has mean ",
                                    outcome.reward.mean, " and variance ", outcome.reward.variance,
                                    "; both must be 0"));
      }
    }
  }

  /// If `random` is not null and the class has `sample`, this lists only one sampled outcome.
  void list_outcomes(std::int64_t state, int action, std::vector<Outcome>& list,
                     Random* random = nullptr) const {
    list.clear();
    const auto format_location = [&] {
      return text("state '", spaces.state_name(state), "', action '", spaces.action_name(action),
                  "'");
    };
    try {
      append_outcomes(state, action, list, random);
    } catch (const std::out_of_range& error) {
      throw std::out_of_range(text(format_location(), ": ", error.what()));
    }
    normalise(list, format_location);
  }

  Spaces spaces;

 private:
  virtual void append_start_outcomes(std::vector<Outcome>& list) const = 0;
  virtual void append_outcomes(std::int64_t state, int action, std::vector<Outcome>& list,
                               Random* random) const = 0;

  template <class FormatLocation>
  static void normalise(std::vector<Outcome>& list, FormatLocation format_location) {
    double sum = 0;
    for (const Outcome& outcome : list) {
      if (!(outcome.probability > 0)) {
        throw Invalid(text(format_location(), ": an outcome has the probability ",
                           outcome.probability, "; it must be positive"));
      }
      if (!std::isfinite(outcome.reward.mean)) {
        throw Invalid(text(format_location(), ": an outcome has the reward ", outcome.reward.mean,
                           "; it must be finite"));
      }
      sum += outcome.probability;
    }
    if (!(abs(sum - 1) <= sum_tolerance)) {
      throw Invalid(text(format_location(), ": the probabilities sum to ", sum, ", not 1"));
    }
    if (sum != 1) {
      for (Outcome& outcome : list) outcome.probability /= sum;
    }
  }
};

template <class T>
class TypedProblem final : public Problem {
 public:
  using State = T::State;
  static constexpr bool lists_actions = RLHOST_HAS(T, legal_actions);
  static constexpr bool masked = lists_actions || RLHOST_HAS(T, legal);

  TypedProblem(T rules, const Spaces& spaces) : Problem(spaces), rules(std::move(rules)) {
    if constexpr (!std::is_integral_v<State>) {
      if (StateFields<State>().size() != spaces.factors().size()) {
        throw std::logic_error(text("`State` has ", StateFields<State>().size(),
                                    " int members, but `factors` has ", spaces.factors().size(),
                                    " entries"));
      }
    }
  }

  [[nodiscard]] std::unique_ptr<Problem> clone() const override {
    return std::make_unique<TypedProblem>(*this);
  }
  void begin_run(Random& random) override {
    if constexpr (RLHOST_HAS(T, begin_run)) rules.begin_run(random);
  }
  void begin_episode(std::int64_t episode) override {
    if constexpr (RLHOST_HAS(T, begin_episode)) rules.begin_episode(episode);
  }
  [[nodiscard]] bool has_start() const override { return RLHOST_HAS(T, start); }
  [[nodiscard]] bool has_sampler() const override { return RLHOST_HAS(T, sample); }

  void list_actions(std::int64_t state, std::vector<int>& list) const override {
    list.clear();
    const State decoded = decode(state);
    if (is_declared_terminal(decoded)) return;
    if constexpr (lists_actions) {
      const auto& listed = rules.legal_actions(decoded);
      list.assign(listed.begin(), listed.end());
    } else {
      for (int action = 0; action < spaces.actions(); ++action) {
        if (is_legal(decoded, action)) list.push_back(action);
      }
    }
  }

  [[nodiscard]] bool is_terminal(std::int64_t state) const override {
    const State decoded = decode(state);
    if (is_declared_terminal(decoded)) return true;
    if constexpr (lists_actions) return rules.legal_actions(decoded).empty();
    for (int action = 0; action < spaces.actions(); ++action) {
      if (is_legal(decoded, action)) return false;
    }
    return true;
  }

  void measure(std::int64_t state, int action, double reward, bool terminated,
               std::span<double> metrics) const override {
    if constexpr (RLHOST_HAS(T, measure)) {
      rules.measure(decode(state), action, reward, terminated, metrics);
    }
  }
  [[nodiscard]] int get_player(std::int64_t state) const override {
    if constexpr (RLHOST_HAS(T, player)) return rules.player(decode(state));
    return 0;
  }
  [[nodiscard]] std::optional<std::string> draw(std::int64_t state,
                                                bool terminated) const override {
    if constexpr (requires { rules.draw(decode(state), terminated); }) {
      return rules.draw(decode(state), terminated);
    } else if constexpr (RLHOST_HAS(T, draw)) {
      return rules.draw(decode(state));
    }
    return std::nullopt;
  }

  [[nodiscard]] State decode(std::int64_t state) const {
    return decode_state<State>(spaces, state);
  }

  T rules;

 private:
  [[nodiscard]] bool is_declared_terminal(State state) const {
    if constexpr (RLHOST_HAS(T, terminal)) return rules.terminal(state);
    return false;
  }
  [[nodiscard]] bool is_legal(State state, int action) const {
    if constexpr (RLHOST_HAS(T, legal)) return rules.legal(state, action);
    return true;
  }

  void append_start_outcomes(std::vector<Outcome>& list) const override {
    Outcomes<State> out(spaces, 0, list);
    if constexpr (RLHOST_HAS(T, start)) rules.start(out);
  }

  void append_outcomes(std::int64_t state, int action, std::vector<Outcome>& list,
                       Random* random) const override {
    Outcomes<State> out(spaces, state, list);
    if constexpr (RLHOST_HAS(T, sample)) {
      if (random != nullptr) return rules.sample(decode(state), action, *random, out);
    }
    rules.outcomes(decode(state), action, out);
  }
};

}  // namespace rlhost::detail
