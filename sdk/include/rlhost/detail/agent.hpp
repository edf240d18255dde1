// Base classes of the agent adapters, which hold the C function tables of a configured agent and of
// its runs.
#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include <rlhost/abi.h>
#include <rlhost/detail/object.hpp>
#include <rlhost/task.hpp>

namespace rlhost::detail {

class AgentRuns : public Runs {
 public:
  virtual void read(std::int64_t lane, std::uint64_t kind, const rlhost_batch& observations,
                    double* values) const = 0;
  virtual void write(std::int64_t lane, std::uint64_t kind, const rlhost_batch& observations,
                     const double* values) = 0;

  static AgentRuns& from_self(void* self) { return static_cast<AgentRuns&>(Runs::from_self(self)); }

  /// A derived class fills in `act` and `learn`.
  rlhost_agent_runs table{sizeof(rlhost_agent_runs),
                          static_cast<Runs*>(this),
                          release<Runs>,
                          swap_lanes,
                          nullptr,
                          nullptr};
};

class Agent : public Configured {
 public:
  rlhost_agent table{
      sizeof(rlhost_agent), static_cast<Configured*>(this), release<Configured>, 0, 0, nullptr,
      find_extension};
};

/// The learned tables that a class supports, deduced from its members.
template <class T>
struct SupportedTables {
  static constexpr std::uint64_t readable =
      (RLHOST_HAS(T, state_value) ? RLHOST_STATE_VALUES : 0) |
      (RLHOST_HAS(T, action_values) ? RLHOST_ACTION_VALUES : 0) |
      (RLHOST_HAS(T, policy) ? RLHOST_FINAL_POLICY : 0) |
      (RLHOST_HAS(T, final_action) ? RLHOST_FINAL_ACTION : 0) |
      (RLHOST_HAS(T, visits) ? RLHOST_VISITS : 0);
  static constexpr std::uint64_t writable =
      (RLHOST_HAS(T, set_state_value) ? RLHOST_STATE_VALUES : 0) |
      (RLHOST_HAS(T, set_action_values) ? RLHOST_ACTION_VALUES : 0);
};

/// Calls the member of an agent that reads a table. `lane` is empty for a plain class.
template <class T, class... Lane>
void read_table(const T& agent, const Spaces& spaces, std::uint64_t kind,
                const rlhost_batch& observations, double* values, Lane... lane) {
  const ObservationReader read_observation(spaces);
  const std::size_t action_count =
      kind == RLHOST_FINAL_ACTION ? spaces.real_action().size() : spaces.actions();
  const auto read_rows = [&](std::uint64_t row_kind, auto read) {
    for (std::int64_t i = 0; kind == row_kind && i < observations.lanes; ++i) {
      const std::size_t width = kind == RLHOST_STATE_VALUES ? 1 : action_count;
      read(read_observation(observations, i), std::span(values + i * width, width));
    }
  };
  if constexpr (RLHOST_HAS(T, state_value)) {
    read_rows(RLHOST_STATE_VALUES,
              [&](const Observation& o, auto row) { row[0] = agent.state_value(lane..., o); });
  }
  if constexpr (RLHOST_HAS(T, action_values)) {
    read_rows(RLHOST_ACTION_VALUES,
              [&](const Observation& o, auto row) { agent.action_values(lane..., o, row); });
  }
  if constexpr (RLHOST_HAS(T, policy)) {
    read_rows(RLHOST_FINAL_POLICY,
              [&](const Observation& o, auto row) { agent.policy(lane..., o, row); });
  }
  if constexpr (RLHOST_HAS(T, final_action)) {
    read_rows(RLHOST_FINAL_ACTION,
              [&](const Observation& o, auto row) { agent.final_action(lane..., o, row); });
  }
  if constexpr (RLHOST_HAS(T, visits)) {
    read_rows(RLHOST_VISITS,
              [&](const Observation& o, auto row) { agent.visits(lane..., o, row); });
  }
}

template <class T, class... Lane>
void write_table(T& agent, const Spaces& spaces, std::uint64_t kind,
                 const rlhost_batch& observations, const double* values, Lane... lane) {
  const ObservationReader read_observation(spaces);
  const std::size_t action_count = spaces.actions();
  for (std::int64_t i = 0; i < observations.lanes; ++i) {
    if constexpr (RLHOST_HAS(T, set_state_value)) {
      if (kind == RLHOST_STATE_VALUES)
        agent.set_state_value(lane..., read_observation(observations, i), values[i]);
    }
    if constexpr (RLHOST_HAS(T, set_action_values)) {
      if (kind == RLHOST_ACTION_VALUES) {
        agent.set_action_values(lane..., read_observation(observations, i),
                                std::span(values + i * action_count, action_count));
      }
    }
  }
}

/// A configured learner. `RunsOfT` is constructed from the prepared object, the task and seeds.
template <class T, class RunsOfT>
class Learner final : public Agent {
 public:
  [[gnu::cold]] Learner(T&& prototype, Task task)
      : prototype_(std::move(prototype)), task_(std::move(task)) {
    prototype_.prepare(task_);
    table.needs = task_.needs;
    table.bytes_per_run = static_cast<std::int64_t>(task_.bytes_per_run + sizeof(T));
    table.create = create;
    add_gauges_extension(task_.gauges);
    const auto read = [](void* runs, std::int64_t lane, std::uint64_t kind,
                         const rlhost_batch* observations, double* values, rlhost_error* error) {
      return translate_exceptions(
          error, [&] { AgentRuns::from_self(runs).read(lane, kind, *observations, values); });
    };
    const auto write = [](void* runs, std::int64_t lane, std::uint64_t kind,
                          const rlhost_batch* observations, const double* values,
                          rlhost_error* error) {
      return translate_exceptions(
          error, [&] { AgentRuns::from_self(runs).write(lane, kind, *observations, values); });
    };
    add_extension(RLHOST_TABLES_EXTENSION,
                  rlhost_tables_extension{sizeof(rlhost_tables_extension),
                                          SupportedTables<T>::readable & ~task_.hidden_tables,
                                          SupportedTables<T>::writable & ~task_.hidden_tables,
                                          task_.predicts ? 1 : 0, read, write});
  }

 private:
  static rlhost_status create(void* self, std::int64_t lanes, const std::uint64_t* seeds,
                              const rlhost_agent_runs** runs, rlhost_error* error) {
    return translate_exceptions(error, [&] {
      const auto& learner = static_cast<Learner&>(from_self(self));
      auto new_runs = std::make_unique<RunsOfT>(learner.prototype_, learner.task_,
                                                std::span(seeds, seeds + lanes));
      *runs = &new_runs.release()->table;
    });
  }

  T prototype_;
  Task task_;
};

}  // namespace rlhost::detail
