#include "framework/conformance/probes.hpp"

#include <algorithm>
#include <format>
#include <numeric>
#include <ranges>

#include <nlohmann/json.hpp>

#include <rlhost/environment.hpp>

#include "framework/manifest/manifest.hpp"

namespace rlhost::framework::conformance {
namespace {

constexpr int end_state = -1;

struct ProbeOutcome {
  double probability, reward;
  int next;
};
using ActionOutcomes = std::vector<ProbeOutcome>;  ///< Empty if the action is illegal.
using StateActions = std::vector<ActionOutcomes>;  ///< Empty if the state is terminal.

/// Episodes start in state 0. In a two-player probe, the second player moves in state 1.
struct ProbeDefinition {
  const char* name;
  std::vector<StateActions> states;

  [[nodiscard]] bool has_illegal_actions() const {
    return std::ranges::any_of(states, [](const StateActions& actions) {
      return std::ranges::any_of(actions, std::ranges::empty);
    });
  }
};

/// Rewards are in [0, 1] in every probe for bandit methods, because some accept no other range.
ProbeDefinition define_probe(Probe probe, bool two_players = false) {
  const auto go = [](double reward, int next) { return ActionOutcomes{{1, reward, next}}; };
  const auto stop = [&](double reward) { return go(reward, end_state); };
  const auto arm = [](double p) {
    return ActionOutcomes{{p, 1, end_state}, {1 - p, 0, end_state}};
  };
  const ActionOutcomes forward{{0.5, 0, 1}, {0.3, 1, 2}, {0.2, 0.5, end_state}};
  const ActionOutcomes back{{0.6, 0.25, 0}, {0.3, 0, 2}, {0.1, 1, end_state}};
  switch (probe) {
    case Probe::tangle:
      return {"tangle", {{forward, back, arm(0.3)}, {{}, back, forward}, {back, {}, {}}}};
    case Probe::locked_arm:
      return {"locked arm", {{{}, arm(0.3), arm(0.6)}}};
    case Probe::left_arm:
      return {"left arm", {{arm(0.9), arm(0.1)}}};
    case Probe::right_arm:
      return {"right arm", {{arm(0.1), arm(0.9)}}};
    case Probe::detour:
      // The best actions are 1 and then 0, even if the second player minimises.
      return {"detour",
              {{stop(0.2), go(0, 1)}, {stop(two_players ? 0.6 : 1), stop(two_players ? 1 : 0)}}};
    case Probe::prize:
      return {"prize", {{stop(1), stop(1)}}};
    case Probe::annuity:
      return {"annuity", {{stop(1), go(0.75, 0)}}};
    case Probe::toll:
      return {"toll", {{go(0, 1), go(0, 1)}, {{}, stop(-1)}}};
    case Probe::well:
      // State 1 is unreachable, so the model's state indices differ from the observations.
      return {"well", {{go(1, 3), go(0, 2)}, {}, {{}, {{0.5, 2, 2}, {0.5, 2, end_state}}}, {}}};
  }
  return {};
}

std::int64_t discretise_action(double real_action, std::int64_t count) {
  return std::min(static_cast<std::int64_t>((real_action + 1) / 2 * count), count - 1);
}

struct ProbeBase {
  static constexpr auto name = "the probe";
  static constexpr auto help = "";

  int probe = 0;
  bool two_players = false, continuing = false;
  std::vector<StateActions> states;

  void declare(Parameters& p) {
    p.add("probe", probe, "");
    p.add("two_players", two_players, "");
    p.add("continuing", continuing, "");
  }

  /// Builds `states` and returns the description of the spaces.
  Description configure_form(const ProbeForm& form) {
    const ProbeDefinition definition = define_probe(static_cast<Probe>(probe), two_players);
    states = definition.states;
    for (ProbeOutcome& outcome : states | std::views::join | std::views::join) {
      if (continuing && (outcome.next == end_state || states[outcome.next].empty()))
        outcome.next = 0;
    }
    Description description{.continuing = continuing,
                            .two_players = two_players,
                            .all_legal = !definition.has_illegal_actions()};
    if (form.has_states) description.factors.emplace_back("state", std::ssize(states));
    for (std::size_t s = 0; form.has_vector && s < states.size(); ++s)
      description.vector.push_back({std::format("in_{}", s), 0, 1});
    if (form.has_real_actions) {
      description.real_action.push_back({"action", -1, 1});
    } else {
      description.actions = numbered(0, std::ssize(states[0]) - 1);
    }
    return description;
  }

  [[nodiscard]] bool has_action(int s, int action) const {
    return !states[s].empty() && !states[s][action].empty();
  }
};

struct FiniteProbe : ProbeBase {
  using State = int;

  Description describe() { return configure_form({true, false, false, two_players}); }
  static void start(Outcomes<State>& out) { out.add(1, 0); }
  [[nodiscard]] bool legal(State s, int action) const { return has_action(s, action); }
  [[nodiscard]] static int player(State s) { return s == 1 ? 1 : 0; }
  void outcomes(State s, int action, Outcomes<State>& out) const {
    for (const auto& [probability, reward, next] : states[s][action])
      out.add(probability, next == end_state ? s : next, reward, next == end_state);
  }
};

// The SDK infers a simulator's spaces from its members, so each form is composed from these mixins.

struct SimulatedProbe : ProbeBase {
  int current = 0;

  void reset(Random& /*random*/) { current = 0; }
  [[nodiscard]] int player() const { return current == 1 ? 1 : 0; }

  Step apply_action(std::int64_t action, Random& random) {
    const StateActions& actions = states[current];
    while (actions[action].empty()) action = (action + 1) % std::ssize(actions);
    const ProbeOutcome* outcome = actions[action].data();
    double remainder = random.uniform();
    while ((remainder -= outcome->probability) >= 0 && outcome != &actions[action].back())
      ++outcome;
    if (outcome->next != end_state) current = outcome->next;
    return {outcome->reward, outcome->next == end_state || states[current].empty()};
  }
};

struct DiscreteActions : SimulatedProbe {
  Step step(int action, Random& random) { return apply_action(action, random); }
};

struct MaskedActions : DiscreteActions {
  [[nodiscard]] bool legal(int action) const { return has_action(current, action); }
};

struct RealActions : SimulatedProbe {
  Step step(std::span<const double> action, Random& random) {
    return apply_action(discretise_action(action[0], std::ssize(states[0])), random);
  }
};

template <class Base>
struct WithState : Base {
  [[nodiscard]] std::int64_t state() const { return this->current; }
};

template <class Base>
struct WithVector : Base {
  void observe(std::span<double> out) const {
    std::ranges::fill(out, 0.0);
    out[this->current] = 1;
  }
};

template <class Base>
struct WithDescription : Base {
  Description describe() {
    constexpr bool has_states = requires { &Base::state; };
    constexpr bool has_vector = requires { &Base::observe; };
    return this->configure_form(
        {has_states, has_vector, std::is_base_of_v<RealActions, Base>, this->two_players});
  }
};

template <class Class>
EnvironmentType get_type() {
  return {*detail::Library::entry<Class>()->environments[0], {}, 0};
}

template <class Actions>
EnvironmentType get_vector_type(bool has_states) {
  return has_states ? get_type<WithDescription<WithState<WithVector<Actions>>>>()
                    : get_type<WithDescription<WithVector<Actions>>>();
}

EnvironmentType select_probe_type(const ProbeForm& form, bool masked) {
  if (!form.has_vector && !form.has_real_actions) return get_type<FiniteProbe>();
  if (!form.has_vector) return get_type<WithDescription<WithState<RealActions>>>();
  if (form.has_real_actions) return get_vector_type<RealActions>(form.has_states);
  if (masked) return get_vector_type<MaskedActions>(form.has_states);
  return get_vector_type<DiscreteActions>(form.has_states);
}

class BiasedPolicy final : public Policy {
 public:
  explicit BiasedPolicy(const Spaces& spaces) : spaces_(spaces) {}

  void get_probabilities(const rlhost_batch& batch, std::int64_t lane, std::int64_t /*time*/,
                         double* out) const override {
    const Legal legal = get_legal_actions(spaces_, batch, lane);
    for (int action = 0; action < legal.actions; ++action)
      out[action] = legal(action) ? (action == 0 ? policy_bias : 1 - policy_bias) : 0;
    const double sum = std::accumulate(out, out + legal.actions, 0.0);
    for (double& probability : std::span(out, legal.actions)) probability /= sum;
  }

  void sample_action(const rlhost_batch& /*batch*/, std::int64_t /*lane*/, std::int64_t /*time*/,
                     Random& random, double* out) const override {
    for (const rlhost_interval& x : spaces_.real_action())
      *out++ = std::clamp(random.bernoulli(policy_bias) ? -0.5 : 0.5, x.low, x.high);
  }

 private:
  Spaces spaces_;
};

}  // namespace

std::vector<ProbeObjective> list_objectives() {
  constexpr std::int64_t step_limit = 7;
  return {{{0.9, 0, 0}, step_limit},
          {{1, 0, 0}, step_limit},
          {{1, 4, 0}},
          {{0.9, 0, 0}, step_limit, true},
          {{1, 0, 1}, 0, true}};
}

Problem make_probe_problem(Probe probe, const ProbeForm& form, const ProbeObjective& objective) {
  const Json values{{"probe", static_cast<int>(probe)},
                    {"two_players", form.has_two_players},
                    {"continuing", objective.continuing}};
  const Node params(make_manifest(values, ProbeBase::name));
  const EnvironmentType type = select_probe_type(form, define_probe(probe).has_illegal_actions());
  return {
      std::make_shared<Environment>(type, Arguments(type.name, type.parameters, {params}), params),
      objective.criterion, objective.step_limit};
}

std::string describe_probe(Probe probe, const ProbeForm& form, const ProbeObjective& objective) {
  const auto& [criterion, step_limit, continuing] = objective;
  return text("the probe '", define_probe(probe).name, "', with ",
              form.has_states ? "states, " : "", form.has_vector ? "a vector, " : "",
              form.has_real_actions ? "a real action, " : "",
              form.has_two_players ? "two players, " : "", continuing ? "no termination, " : "",
              criterion.average != 0 ? "the average reward" : text("discount ", criterion.discount),
              criterion.horizon > 0 ? text(", horizon ", criterion.horizon) : "",
              step_limit > 0 ? text(", step limit ", step_limit) : "");
}

std::int64_t get_probe_state(const Spaces& spaces, const rlhost_batch& batch, std::int64_t lane) {
  if (batch.state != nullptr) return batch.state[lane];
  const double* vector = batch.vector + lane * std::ssize(spaces.vector());
  return std::max_element(vector, vector + spaces.vector().size()) - vector;
}

std::int64_t get_probe_action(const Spaces& spaces, const rlhost_batch& batch, std::int64_t lane) {
  return spaces.actions() > 0 ? batch.action[lane] : discretise_action(batch.real_action[lane], 2);
}

SharedPolicy make_biased_policy(const Spaces& spaces) {
  return std::make_shared<BiasedPolicy>(spaces);
}

}  // namespace rlhost::framework::conformance
