// Calls the planners of a plugin library through the C ABI alone.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <rlhost/abi.h>
#include <rlhost/model.hpp>

namespace planner_tests::structured {

struct SolveOptions {
  std::string planner = "auto";
  std::int64_t max_iterations = 0;  ///< 0 keeps the declared default.
  std::optional<double> tolerance{};
  std::int64_t work_limit = 0;
  std::int64_t memory_limit = std::int64_t{4} << 30;
  std::span<const double> policy{};  ///< [pair] probabilities of a policy to evaluate.
};

struct PlannerResult {
  std::vector<double> values;  ///< [stage][state] values, or gains under average reward.
  std::vector<std::int32_t> actions;
  double error_bound = 0;
  bool converged = false;
  std::string method;
  std::int64_t work = 0;
  double cpu_seconds = 0;
  std::vector<std::string> log{};
};

/// Both members throw std::runtime_error on failure.
class PlannerLibrary {
 public:
  /// With `is_verbose` the planners' log goes to standard output.
  explicit PlannerLibrary(const std::string& path, bool is_verbose = false);

  /// Runs on the calling thread.
  [[nodiscard]] PlannerResult solve(const rlhost::Model& model, const rlhost_criterion& criterion,
                                    const SolveOptions& options = {}) const;

 private:
  bool is_verbose_;
  const rlhost_plugin* plugin_;
};

}  // namespace planner_tests::structured
