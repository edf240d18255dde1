// The output of consecutive runs. A job's blocks are merged in the order of their indices.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "framework/experiment/curve.hpp"
#include "framework/solving/state_list.hpp"

namespace rlhost::framework {

/// A column of runs.csv, which result files call a `figure`. NaN marks a run without a value.
struct RunStatistic {
  std::string name;
  std::vector<double> values;
};

/// The states of one episode, in order.
struct Trajectory {
  std::vector<std::int64_t> states;
  bool finished = false;
};

/// The tables of one run at one time, and sample episodes of its policy.
struct Snapshot {
  std::int64_t run = 0, time = 0;
  StateTables tables;
  std::vector<Trajectory> trajectories;
};

struct Divergence {
  std::int64_t run, step;
};

/// Its layout is part of the checkpoint format: see scheduling/serialization.hpp.
struct BlockResult {
  std::int64_t first_run = 0, run_count = 0;
  std::vector<Curve> curves{};
  std::vector<RunStatistic> statistics{};
  std::vector<Snapshot> snapshots{};
  StateTables table_sums{};
  std::int64_t summed_run_count = 0;
  std::vector<Divergence> diverged{};
  double seconds = 0;  ///< Summed over threads. No other member depends on the clock.

  void set_statistic(const std::string& name, std::int64_t run, double value) {
    get_or_add_statistic(name)[run - first_run] = value;
  }
  std::vector<double>& get_or_add_statistic(const std::string& name);

  /// Returns null if there is none.
  [[nodiscard]] const RunStatistic* find_statistic(const std::string& name) const;
  /// These throw std::out_of_range if there is none.
  [[nodiscard]] const std::vector<double>& get_statistic(const std::string& name) const;
  [[nodiscard]] const Curve& get_curve(const std::string& name) const;
  [[nodiscard]] const Snapshot& get_final_snapshot(std::int64_t run = 0) const;
  [[nodiscard]] StateTables compute_mean_tables() const;

  void merge(BlockResult block);
};

}  // namespace rlhost::framework
