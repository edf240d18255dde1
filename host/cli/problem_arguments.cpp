// Converts the arguments that specify a problem into a catalogue and a manifest.
#include <algorithm>

#include <nlohmann/json.hpp>

#include "framework/base/error.hpp"
#include "framework/base/platform.hpp"
#include "framework/base/process.hpp"
#include "framework/manifest/manifest.hpp"
#include "framework/solving/solve.hpp"
#include "framework/worker_state/shared_state.hpp"
#include "host/cli/commands.hpp"

namespace rlhost::cli {
namespace {

using namespace framework;

/// `target` is an installed type, or else a file for the first type with a `path` parameter.
Json make_environment_entry(const std::string& target, const Catalogue& catalogue) {
  const bool is_type = std::ranges::contains(get_type_names(catalogue.environments()), target);
  const bool is_file =
      target.find_first_of("./\\") != std::string::npos || std::filesystem::is_regular_file(target);
  if (is_type || !is_file) return {{"type", target}};
  std::vector<const EnvironmentType*> readers;
  for (const EnvironmentType& type : catalogue.environments()) {
    for (const rlhost_parameter& parameter : list_parameters(type.parameters)) {
      if (parameter.name == std::string_view("path") && (parameter.kinds & RLHOST_PATH) != 0)
        readers.push_back(&type);
    }
  }
  if (readers.empty()) throw InputError(target + ": no installed environment reads model files");
  const EnvironmentType* reader = std::ranges::min(readers, {}, &EnvironmentType::load_order);
  return {{"type", reader->name}, {"params", {{"path", target}}}};
}

/// Loading a library can crash, so an unsupervised process first tries them in a subprocess.
Catalogue::Skipped find_unusable_libraries() {
  Catalogue::Skipped unusable;
  if (get_shared_state() != nullptr || get_path_list("RLHOST_PLUGIN_PATH").empty()) return unusable;
  Process process(get_executable_path(), {"list", "--json"}, Process::OutputMode::captured,
                  {"RLHOST_IN_PROCESS=0"});
  const std::string output =
      process.wait(std::chrono::hours(1)).value_or(Process::ExitInfo()).output;
  // A library may print while it loads, so the listing is the last line.
  const Json listing =
      Json::parse(output.substr(output.rfind('\n', output.size() - 2) + 1), nullptr, false);
  if (!listing.contains("skipped")) return unusable;
  for (const Json& library : listing["skipped"])
    unusable[library["library"].get<std::string>()] = library["reason"];
  return unusable;
}

}  // namespace

Catalogue load_catalogue(const Options& options) {
  const CrashHistory crash_history = get_crash_history(get_shared_state());
  Catalogue catalogue = Catalogue::load_installed(find_unusable_libraries(), crash_history);
  for (const std::string& library : options.plugins) {
    try {
      catalogue.add_library(library, crash_history);
    } catch (const InputError& error) {
      throw InputError(std::format("--plugin: {}", error.what()));
    }
  }
  return catalogue;
}

Document make_target_manifest(const Options& options, const Catalogue& catalogue) {
  Json root{{"environment", make_environment_entry(options.target, catalogue)},
            {"agents",
             Json::array({{{"type", options.agent.empty() ? default_planner : options.agent}}})}};
  for (const std::string& library : options.plugins) root["plugins"].push_back(library);
  // A criterion option replaces the environment's entire criterion.
  if (options.average) root["average"] = true;
  if (!options.discount.empty()) root["horizon"] = nullptr;
  Document manifest = make_manifest(root, "command line");
  const auto set_if_given = [&](const char* path, const std::string& value) {
    if (!value.empty())
      apply_setting(manifest,
                    std::format("{}={}{}", path, value.starts_with('.') ? "0" : "", value));
  };
  if (!options.horizon.empty()) set_if_given("discount", "1");
  set_if_given("discount", options.discount);
  set_if_given("horizon", options.horizon);
  set_if_given("seed", options.seed);
  if (!options.policy.empty()) apply_setting(manifest, "agents[0].params.policy=" + options.policy);
  for (const std::string& setting : options.settings) {
    if (!setting.contains('='))
      throw InputError(std::format("--set {}: expected PARAM=VALUE", setting));
    apply_setting(manifest, setting.starts_with("agent.") ? "agents[0].params." + setting.substr(6)
                                                          : "environment.params." + setting);
  }
  return manifest;
}

std::string format_criterion(const rlhost_criterion& criterion) {
  if (criterion.average != 0) return "average reward";
  const std::string objective = criterion.discount == 1
                                    ? "total reward"
                                    : std::format("return with discount {}", criterion.discount);
  return criterion.horizon > 0 ? std::format("{} over {} steps", objective, criterion.horizon)
                               : objective;
}

}  // namespace rlhost::cli
