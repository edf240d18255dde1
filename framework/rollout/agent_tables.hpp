// Reads the tables of one lane of a learner, and writes their initial values.
#pragma once

#include <cstdint>
#include <vector>

#include "framework/plugin_api/agent.hpp"
#include "framework/plugin_api/batch.hpp"
#include "framework/solving/state_list.hpp"

namespace rlhost::framework {

/// A lane's policy without exploration, uniform over ties. It reads the agent's current state.
class FinalPolicy final : public Policy {
 public:
  FinalPolicy(const Agent& agent, void* runs, std::int64_t lane)
      : agent_(agent), runs_(runs), lane_(lane) {}
  void get_probabilities(const rlhost_batch& batch, std::int64_t lane, std::int64_t time,
                         double* out) const override;
  void sample_action(const rlhost_batch& batch, std::int64_t lane, std::int64_t time,
                     Random& random, double* out) const override;

 private:
  void read(std::uint64_t table, const rlhost_batch& batch, std::int64_t lane, double* out) const;

  const Agent& agent_;
  void* runs_;
  std::int64_t lane_;
};

/// Reads and writes an agent's tables over a list of states, reusing its buffers between calls.
class TableAccessor {
 public:
  TableAccessor(const Agent& agent, StateList states);

  /// State values and the policy are derived from action values where the agent has none.
  /// A search agent searches from each state, with random streams derived from `seed`.
  const StateTables& read(void* runs, std::int64_t lane, std::uint64_t seed);
  /// Whether the last `read` found a NaN estimate.
  [[nodiscard]] bool has_read_nan() const;
  void write(void* runs, std::int64_t lane, const StateTables& tables);

 private:
  /// Loads each slice of the non-terminal states into the batch, and calls visit(states).
  template <class Visit>
  void for_each_slice(Visit visit);
  void read_table(void* runs, std::int64_t lane, std::uint64_t kind, std::vector<double>& table);
  /// Calls the agent's `read` or `write` function on the loaded slice.
  void transfer_slice(auto* function, void* runs, std::int64_t lane, std::uint64_t kind) {
    call_plugin(agent_.plugin_id(), CallKind::inspect, function, runs, lane, kind, &batch_,
                buffer_.data());
  }
  void derive_tables();
  /// Under a mask, only a model lists the legal actions.
  [[nodiscard]] bool knows_legal_actions() const {
    return !spaces_.masked() || list_->first_outcome != nullptr;
  }

  const Agent& agent_;
  const Spaces& spaces_;
  StateList list_;
  std::vector<std::int64_t> nonterminal_;
  std::int64_t slice_size_;
  Batch batch_;
  std::int64_t loaded_offset_ = -1;
  std::vector<double> buffer_, predicted_policy_;
  StateTables tables_;
};

}  // namespace rlhost::framework
