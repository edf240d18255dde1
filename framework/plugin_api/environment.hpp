// A configured environment, and the Problem that combines it with a criterion.
#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>

#include <rlhost/abi.h>
#include <rlhost/description.hpp>
#include <rlhost/model.hpp>

#include "framework/base/services.hpp"
#include "framework/plugin_api/call.hpp"
#include "framework/plugin_api/catalogue.hpp"
#include "framework/plugin_api/parameters.hpp"

namespace rlhost::framework {

using EnvironmentRuns = Owned<rlhost_environment_runs>;
using SharedModel = std::shared_ptr<const Model>;

class Environment {
 public:
  /// Errors are reported at the manifest entry `entry`.
  Environment(const EnvironmentType& type, Arguments arguments, Node entry);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const Spaces& spaces() const { return spaces_; }
  [[nodiscard]] void* self() const { return table_.self; }
  [[nodiscard]] bool varies() const {
    return spaces_.has_trait(RLHOST_VARIES_BY_RUN | RLHOST_VARIES_OVER_TIME);
  }
  [[nodiscard]] bool has_extension(const char* extension) const {
    return find_extension(table_, extension) != nullptr;
  }
  [[nodiscard]] bool has_model() const { return model_extension_.has_value(); }

  [[nodiscard]] EnvironmentRuns create(std::span<const std::uint64_t> seeds) const;

  /// Returns the cached model of an environment that does not vary. Throws InputError if the model
  /// is invalid or exceeds the memory limit.
  [[nodiscard]] SharedModel get_model(std::uint64_t options = 0) const;
  /// Returns the current model of a lane.
  [[nodiscard]] SharedModel get_model(const EnvironmentRuns& runs, std::int64_t lane,
                                      std::uint64_t options = 0) const;
  /// Returns the model at the start of a run with this seed.
  [[nodiscard]] SharedModel get_initial_model(
      std::uint64_t seed, std::uint64_t options = 0,
      std::int64_t byte_limit = get_host_services().memory_limit) const;
  /// Returns the initial model, or null if there is none, it is invalid or it exceeds `byte_limit`.
  [[nodiscard]] SharedModel try_get_model(std::uint64_t seed, std::int64_t byte_limit) const;

  const PluginId plugin_id;
  std::optional<rlhost_start_extension> start;
  std::optional<rlhost_copy_extension> copy;
  std::optional<rlhost_draw_extension> draw;
  std::optional<rlhost_policies_extension> policies;
  std::optional<rlhost_grid_extension> grid;
  std::optional<rlhost_gauges_extension> gauges;

 private:
  void require(bool is_valid, const char* message) const {
    require_valid_plugin(name_, is_valid, message);
  }
  void read_description();
  void check_extensions() const;
  SharedModel build_model(void* runs, std::int64_t lane, std::uint64_t options,
                          std::int64_t byte_limit) const;

  std::string name_;
  Arguments arguments_;
  Node entry_;
  Owned<rlhost_environment> table_;
  Spaces spaces_;
  std::optional<rlhost_model_extension> model_extension_;

  mutable std::mutex mutex_;
  mutable SharedModel model_;
  mutable std::uint64_t model_options_ = 0;
  mutable std::int64_t failed_byte_limit_ = 0;  // The largest for which try_get_model failed.
};

struct TimeLimit {
  std::int64_t steps;   ///< The maximum length of an episode; 0 is no limit.
  std::int64_t status;  ///< The flag that is set on its last step.
};

struct Problem {
  std::shared_ptr<const Environment> environment;
  rlhost_criterion criterion{};
  std::int64_t step_limit = 0;

  [[nodiscard]] const Spaces& spaces() const { return environment->spaces(); }
  [[nodiscard]] bool terminates() const {
    return criterion.horizon > 0 || !spaces().has_trait(RLHOST_CONTINUING);
  }
  [[nodiscard]] bool has_episodes() const { return terminates() || step_limit > 0; }
  [[nodiscard]] TimeLimit get_time_limit() const {
    if (criterion.horizon > 0 && (step_limit == 0 || criterion.horizon <= step_limit)) {
      return {criterion.horizon, RLHOST_TERMINATED};
    }
    return {step_limit, RLHOST_TRUNCATED};
  }
};

}  // namespace rlhost::framework
