// The environment and agent types that the loaded libraries define.
#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include <rlhost/abi.h>

#include "framework/base/node.hpp"
#include "framework/plugin_api/parameters.hpp"
#include "framework/worker_state/crash_history.hpp"

namespace rlhost::framework {

template <class Table>
struct InstalledType : Table {
  std::filesystem::path library;
  std::size_t load_order;

  /// `kind` is "agent" or "environment".
  [[nodiscard]] PluginId get_plugin_id(const std::string& kind) const {
    return register_plugin_name("the " + kind + " " + this->name + " of " +
                                library.filename().string());
  }
};
using EnvironmentType = InstalledType<rlhost_environment_type>;
using AgentType = InstalledType<rlhost_agent_type>;

class Catalogue {
 public:
  /// Maps each unusable library to its error message.
  using Skipped = std::map<std::filesystem::path, std::string>;

  /// Loads the libraries in the install's plugin directory and in RLHOST_PLUGIN_PATH. A corrupt one
  /// can crash the loader, so an unsupervised process should pass those that a worker skipped.
  static Catalogue load_installed(Skipped unusable = {}, const CrashHistory& crash_history = {});
  [[nodiscard]] const Skipped& skipped() const { return skipped_; }

  /// Loads a library, whose suffix is optional. Throws InputError if it is not a valid plugin.
  void add_library(const std::filesystem::path& library, const CrashHistory& crash_history = {});

  // These fail at the node if its name is unknown or defined twice.
  [[nodiscard]] const EnvironmentType& get_environment(const Node& name) const;
  [[nodiscard]] const AgentType& get_agent(const Node& name) const;

  [[nodiscard]] const std::vector<EnvironmentType>& environments() const { return environments_; }
  [[nodiscard]] const std::vector<AgentType>& agents() const { return agents_; }

 private:
  void add_directory(const std::filesystem::path& directory, const CrashHistory& crash_history);

  std::set<std::filesystem::path> libraries_;
  Skipped skipped_;
  std::vector<EnvironmentType> environments_;
  std::vector<AgentType> agents_;
};

}  // namespace rlhost::framework
