#include "framework/solving/policy.hpp"

#include <algorithm>
#include <mutex>

#include <rlhost/math.hpp>

#include "framework/base/error.hpp"
#include "framework/solving/state_list.hpp"

namespace rlhost::framework {
namespace {

class NamedPolicy final : public Policy {
 public:
  NamedPolicy(std::shared_ptr<const Environment> environment,
              const rlhost_policies_extension& policies, std::int64_t index)
      : environment_(std::move(environment)), policies_(policies), index_(index) {}

  void get_probabilities(const rlhost_batch& batch, std::int64_t lane, std::int64_t time,
                         double* out) const override {
    const Spaces& spaces = environment_->spaces();
    std::int64_t action = -1;
    call_plugin(environment_->plugin_id, CallKind::inspect, policies_.act, environment_->self(),
                index_, batch.state[lane], time, &action);
    if (action < 0 || action >= spaces.actions() ||
        !get_legal_actions(spaces, batch, lane)(static_cast<int>(action))) {
      throw std::runtime_error(text("the policy '", policies_.names[index_],
                                    "' chose an illegal action in state ",
                                    spaces.state_name(batch.state[lane])));
    }
    std::fill_n(out, spaces.actions(), 0.0);
    out[action] = 1;
  }
  [[nodiscard]] bool is_time_dependent() const override { return policies_.timed[index_] != 0; }

 private:
  std::shared_ptr<const Environment> environment_;
  rlhost_policies_extension policies_;
  std::int64_t index_;
};

class EpsilonGreedy final : public Policy {
 public:
  EpsilonGreedy(SharedPolicy base, const Spaces& spaces, double epsilon, bool first_of_ties)
      : base_(std::move(base)), spaces_(spaces), epsilon_(epsilon), first_of_ties_(first_of_ties) {}

  void get_probabilities(const rlhost_batch& batch, std::int64_t lane, std::int64_t time,
                         double* out) const override {
    const Legal legal = get_legal_actions(spaces_, batch, lane);
    if (base_ != nullptr) {
      base_->get_probabilities(batch, lane, time, out);
    } else {
      std::fill_n(out, legal.actions, 0.0);
    }
    add_exploration(legal, out);
  }
  [[nodiscard]] bool get_pair_probabilities(const Model& model, std::int64_t state,
                                            std::int64_t time,
                                            std::span<double> out) const override {
    std::ranges::fill(out, 0.0);
    if (base_ != nullptr && !base_->get_pair_probabilities(model, state, time, out)) return false;
    add_exploration({static_cast<int>(out.size())}, out.data());
    return true;
  }
  void sample_action(const rlhost_batch& batch, std::int64_t lane, std::int64_t time,
                     Random& random, double* out) const override {
    if (!random.bernoulli(epsilon_)) return base_->sample_action(batch, lane, time, random, out);
    for (const rlhost_interval& x : spaces_.real_action())
      *out++ = min(random.uniform(x.low, x.high), x.high);
  }
  [[nodiscard]] bool is_time_dependent() const override {
    return base_ != nullptr && base_->is_time_dependent();
  }
  void prepare() const override {
    if (base_ != nullptr) base_->prepare();
  }

 private:
  void add_exploration(Legal legal, double* out) const {
    if (first_of_ties_) {
      double* mode = std::max_element(out, out + legal.actions);
      std::fill_n(out, legal.actions, 0.0);
      *mode = 1;
    }
    int legal_count = 0;
    for (int action = 0; action < legal.actions; ++action) legal_count += legal(action) ? 1 : 0;
    const double probability = epsilon_ / legal_count;
    for (int action = 0; action < legal.actions; ++action)
      out[action] = legal(action) ? (1 - epsilon_) * out[action] + probability : 0;
  }

  SharedPolicy base_;
  Spaces spaces_;
  double epsilon_;
  bool first_of_ties_;
};

class LazyPolicy final : public Policy {
 public:
  LazyPolicy(std::function<SharedPolicy()> make_policy, bool is_time_dependent)
      : make_policy_(std::move(make_policy)), is_time_dependent_(is_time_dependent) {}

  void get_probabilities(const rlhost_batch& batch, std::int64_t lane, std::int64_t time,
                         double* out) const override {
    prepare();
    policy_->get_probabilities(batch, lane, time, out);
  }
  [[nodiscard]] bool get_pair_probabilities(const Model& model, std::int64_t state,
                                            std::int64_t time,
                                            std::span<double> out) const override {
    prepare();
    return policy_->get_pair_probabilities(model, state, time, out);
  }
  void sample_action(const rlhost_batch& batch, std::int64_t lane, std::int64_t time,
                     Random& random, double* out) const override {
    prepare();
    policy_->sample_action(batch, lane, time, random, out);
  }
  [[nodiscard]] bool is_time_dependent() const override { return is_time_dependent_; }
  void prepare() const override {
    std::call_once(once_, [&] { policy_ = make_policy_(); });
  }

 private:
  std::function<SharedPolicy()> make_policy_;
  bool is_time_dependent_;
  mutable std::once_flag once_;
  mutable SharedPolicy policy_;
};

struct PolicyAgent {
  struct Lane {
    SharedPolicy policy;
    Random random;
    std::int64_t time = 0;
  };
  std::vector<Lane> lanes;
  std::vector<double> probabilities;

  void act(const rlhost_batch& batch) {
    for (std::int64_t i = 0; i < batch.lanes; ++i) {
      Lane& lane = lanes[i];
      lane.time = has(batch.status[i], RLHOST_FIRST) ? 0 : lane.time + 1;
      lane.policy->get_probabilities(batch, i, lane.time, probabilities.data());
      batch.action[i] = lane.random.categorical(probabilities);
    }
  }
};

}  // namespace

SharedPolicy make_uniform_policy(const Spaces& spaces) {
  return make_epsilon_greedy_policy(nullptr, spaces, 1, false);
}

SharedPolicy make_named_policy(std::shared_ptr<const Environment> environment, std::int64_t index) {
  const auto policies = require_extension(environment->policies);
  return std::make_shared<NamedPolicy>(std::move(environment), policies, index);
}

SharedPolicy make_epsilon_greedy_policy(SharedPolicy base, const Spaces& spaces, double epsilon,
                                        bool first_of_ties) {
  return std::make_shared<EpsilonGreedy>(std::move(base), spaces, epsilon, first_of_ties);
}

SharedPolicy make_lazy_policy(std::function<SharedPolicy()> make_policy, bool is_time_dependent) {
  return std::make_shared<LazyPolicy>(std::move(make_policy), is_time_dependent);
}

std::vector<double> tabulate_policy(const Policy& policy, const Spaces& spaces, const Model& model,
                                    std::int64_t stage_count) {
  policy.prepare();
  std::vector<double> table(stage_count * model.pairs());
  std::vector<double> row(spaces.actions());
  Batch batch(spaces, 1, true);
  for (std::int64_t s = 0; s < model.states; ++s) {
    if (model.terminal(s)) continue;
    for (std::int64_t stage = 0; stage < stage_count; ++stage) {
      const std::int64_t first = model.first_pair[s];
      const std::span out(&table[stage * model.pairs() + first], model.first_pair[s + 1] - first);
      if (policy.get_pair_probabilities(model, s, stage, out)) continue;
      write_observation(model, s, spaces, batch, 0);
      policy.get_probabilities(batch, 0, stage, row.data());
      for (std::int64_t i = 0; i < std::ssize(out); ++i) out[i] = row[model.action[first + i]];
    }
  }
  return table;
}

void set_greedy_probabilities(std::span<const double> values, std::span<double> probabilities) {
  double best = -infinity;
  for (const double value : values) best = max(value, best);
  std::int64_t tie_count = 0;
  for (const double value : values) tie_count = count_if(value == best, tie_count);
  const std::uint64_t probability = bits_of(1 / static_cast<double>(tie_count));
  // A bit mask avoids a branch on the best action, which would be mispredicted.
  for (std::size_t i = 0; i < values.size(); ++i)
    probabilities[i] = real_from_bits(probability & -static_cast<std::uint64_t>(values[i] == best));
}

AgentRuns make_policy_agent(std::vector<SharedPolicy> policies,
                            std::span<const std::uint64_t> seeds, int action_count) {
  auto agent = std::make_unique<PolicyAgent>();
  agent->probabilities.resize(action_count);
  for (std::size_t i = 0; i < seeds.size(); ++i)
    agent->lanes.push_back({std::move(policies[i]), Random::seeded(seeds[i])});
  const auto swap = [](void* self, std::int64_t a, std::int64_t b) {
    std::vector<PolicyAgent::Lane>& lanes = static_cast<PolicyAgent*>(self)->lanes;
    std::swap(lanes[a], lanes[b]);
  };
  const auto act = [](void* self, const rlhost_batch* batch, rlhost_error* error) {
    return detail::translate_exceptions(error,
                                        [&] { static_cast<PolicyAgent*>(self)->act(*batch); });
  };
  constexpr auto release = detail::release<PolicyAgent>;
  const rlhost_agent_runs table{sizeof table, agent.release(), release, swap, act, nullptr};
  return AgentRuns(&table);
}

}  // namespace rlhost::framework
