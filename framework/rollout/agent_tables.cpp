#include "framework/rollout/agent_tables.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <ranges>

#include <rlhost/math.hpp>

#include "framework/rollout/simulator.hpp"
#include "framework/solving/policy.hpp"

namespace rlhost::framework {

void FinalPolicy::read(std::uint64_t table, const rlhost_batch& batch, std::int64_t lane,
                       double* out) const {
  const Spaces& spaces = agent_.problem().spaces();
  rlhost_batch single_lane{};
  single_lane.size = sizeof single_lane;
  single_lane.lanes = 1;
  single_lane.state = batch.state == nullptr ? nullptr : batch.state + lane;
  single_lane.vector = batch.vector + lane * std::ssize(spaces.vector());
  single_lane.legal = batch.legal + lane * spaces.legal_words();
  single_lane.player = batch.player == nullptr ? nullptr : batch.player + lane;
  std::int64_t status = 0;
  single_lane.status = &status;
  // The simulator uses the lane indices of `batch`, so it is valid here only for lane 0.
  single_lane.simulator = lane == 0 ? batch.simulator : nullptr;
  call_plugin(agent_.plugin_id(), CallKind::inspect, agent_.tables.read, runs_, lane_, table,
              &single_lane, out);
}

void FinalPolicy::sample_action(const rlhost_batch& batch, std::int64_t lane, std::int64_t /*time*/,
                                Random& /*random*/, double* out) const {
  read(RLHOST_FINAL_ACTION, batch, lane, out);
}

void FinalPolicy::get_probabilities(const rlhost_batch& batch, std::int64_t lane,
                                    std::int64_t /*time*/, double* out) const {
  const Spaces& spaces = agent_.problem().spaces();
  const bool exported = agent_.exports(RLHOST_FINAL_POLICY);
  read(exported ? RLHOST_FINAL_POLICY : RLHOST_ACTION_VALUES, batch, lane, out);
  const Legal legal = get_legal_actions(spaces, batch, lane);
  for (int action = 0; action < legal.actions; ++action) {
    if (!legal(action)) out[action] = exported ? 0 : NAN;
  }
  const std::span row(out, legal.actions);
  if (!exported) set_greedy_probabilities(row, row);
}

TableAccessor::TableAccessor(const Agent& agent, StateList states)
    : agent_(agent),
      spaces_(agent.problem().spaces()),
      list_(std::move(states)),
      nonterminal_(std::from_range,
                   std::views::iota(std::int64_t{0}, list_->states) |
                       std::views::filter([&](std::int64_t s) { return !list_->terminal(s); })),
      slice_size_(std::clamp<std::int64_t>(32768 / get_pair_count_per_state(spaces_), 1,
                                           std::max(nonterminal_.size(), 1uz))),
      batch_(spaces_, slice_size_, true),
      buffer_(slice_size_ * get_pair_count_per_state(spaces_)) {
  if (agent.tables.predicts != 0 && agent.policy() != nullptr &&
      !agent.exports(RLHOST_STATE_VALUES) && spaces_.actions() > 0) {
    predicted_policy_ = tabulate_policy(*agent.policy(), spaces_, *list_, 1);
  }
}

template <class Visit>
void TableAccessor::for_each_slice(Visit visit) {
  for (std::int64_t begin = 0; begin < std::ssize(nonterminal_); begin += slice_size_) {
    batch_.lanes = std::min(slice_size_, std::ssize(nonterminal_) - begin);
    for (std::int64_t i = 0; loaded_offset_ != begin && i < batch_.lanes; ++i)
      write_observation(*list_, nonterminal_[begin + i], spaces_, batch_, i);
    loaded_offset_ = begin;
    visit(std::span(nonterminal_).subspan(begin, batch_.lanes));
  }
}

void TableAccessor::read_table(void* runs, std::int64_t lane, std::uint64_t kind,
                               std::vector<double>& table) {
  if (!agent_.exports(kind)) return;
  const Model& list = *list_;
  table.resize(kind == RLHOST_STATE_VALUES ? list.states : list.pairs());
  for_each_slice([&](std::span<const std::int64_t> states) {
    transfer_slice(agent_.tables.read, runs, lane, kind);
    const double* row = buffer_.data();
    for (const std::int64_t s : states) {
      if (kind == RLHOST_STATE_VALUES) {
        table[s] = *row++;
        continue;
      }
      for (std::int64_t pair = list.first_pair[s]; pair < list.first_pair[s + 1]; ++pair)
        table[pair] = row[list.action[pair]];
      row += get_pair_count_per_state(spaces_);
    }
  });
}

const StateTables& TableAccessor::read(void* runs, std::int64_t lane, std::uint64_t seed) {
  std::optional<Simulator> simulator;
  if (agent_.needs(RLHOST_NEEDS_SIMULATOR)) {
    std::vector<std::uint64_t> seeds(slice_size_);
    std::iota(seeds.begin(), seeds.end(), seed);
    simulator.emplace(agent_.problem(), seeds, batch_, nullptr);
  }
  read_table(runs, lane, RLHOST_STATE_VALUES, tables_.values);
  if (spaces_.actions() == 0) {
    read_table(runs, lane, RLHOST_FINAL_ACTION, tables_.policy);
    return tables_;
  }
  read_table(runs, lane, RLHOST_ACTION_VALUES, tables_.action_values);
  read_table(runs, lane, RLHOST_FINAL_POLICY, tables_.policy);
  read_table(runs, lane, RLHOST_VISITS, tables_.visits);

  if (agent_.exports(RLHOST_ACTION_VALUES) && knows_legal_actions()) derive_tables();
  if (!knows_legal_actions()) tables_.policy.clear();
  return tables_;
}

bool TableAccessor::has_read_nan() const {
  const auto has_nan = [](const std::vector<double>& table) {
    return std::ranges::count_if(table, [](double value) { return std::isnan(value); }) > 0;
  };
  return has_nan(tables_.values) || (knows_legal_actions() && has_nan(tables_.action_values));
}

void TableAccessor::derive_tables() {
  const Model& list = *list_;
  const bool derives_values = !agent_.exports(RLHOST_STATE_VALUES);
  const bool derives_policy = !agent_.exports(RLHOST_FINAL_POLICY) && agent_.tables.predicts == 0;
  if (derives_values) tables_.values.resize(list.states);
  if (derives_policy) tables_.policy.resize(list.pairs());
  for (const std::int64_t s : nonterminal_) {
    const std::int64_t first = list.first_pair[s];
    const std::size_t count = list.first_pair[s + 1] - first;
    const std::span q(&tables_.action_values[first], count);
    if (derives_policy) set_greedy_probabilities(q, {&tables_.policy[first], count});
    if (!derives_values) continue;
    double value = predicted_policy_.empty() ? q[0] : 0;
    for (std::size_t i = 0; i < count; ++i) {
      value = predicted_policy_.empty() ? max(q[i], value)
                                        : value + predicted_policy_[first + i] * q[i];
    }
    tables_.values[s] = value;
  }
}

void TableAccessor::write(void* runs, std::int64_t lane, const StateTables& tables) {
  const Model& list = *list_;
  const auto is_writable = [&](std::uint64_t kind, const std::vector<double>& table) {
    return (agent_.tables.writable & kind) != 0 && !table.empty();
  };
  // A planner can report -inf, which no update could change, so values are made finite.
  const auto make_finite = [](double value) {
    return std::isnan(value) ? 0 : std::clamp(value, -1e100, 1e100);
  };
  for_each_slice([&](std::span<const std::int64_t> states) {
    if (is_writable(RLHOST_STATE_VALUES, tables.values)) {
      for (std::size_t i = 0; i < states.size(); ++i)
        buffer_[i] = make_finite(tables.values[states[i]]);
      transfer_slice(agent_.tables.write, runs, lane, RLHOST_STATE_VALUES);
    }
    if (!is_writable(RLHOST_ACTION_VALUES, tables.action_values)) return;
    // Actions that were not saved keep the agent's own initial values.
    if (agent_.exports(RLHOST_ACTION_VALUES))
      transfer_slice(agent_.tables.read, runs, lane, RLHOST_ACTION_VALUES);
    for (std::size_t i = 0; i < states.size(); ++i) {
      const std::int64_t s = states[i];
      for (std::int64_t pair = list.first_pair[s]; pair < list.first_pair[s + 1]; ++pair)
        buffer_[i * spaces_.actions() + list.action[pair]] =
            make_finite(tables.action_values[pair]);
    }
    transfer_slice(agent_.tables.write, runs, lane, RLHOST_ACTION_VALUES);
  });
}

}  // namespace rlhost::framework
