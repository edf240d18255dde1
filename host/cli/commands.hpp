// The subcommands. Each returns its exit status or throws an exception.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "framework/base/node.hpp"
#include "framework/plugin_api/catalogue.hpp"

namespace rlhost::cli {

/// The parsed command line. A subcommand reads only the members for which it defines options.
struct Options {
  std::vector<std::string> plugins, manifests, settings;
  std::string target, output_directory, agent, policy, figures, label, kind, relative_to;
  bool force = false, resume = false, json = false, average = false;
  std::int64_t first_run = 0, run_count = 1;
  std::optional<std::int64_t> trace, episodes, steps;
  std::string type, worker;
  std::vector<std::string> only, skip;
  std::int64_t time_limit = 60;
  // These are JSON text, so that the manifest's validation applies to them.
  std::string discount, horizon, seed;
};

int play_environment(const Options& options);
int run_manifests(const Options& options);
int replay_job(const Options& options);
int solve_problem(const Options& options);
int regenerate_report(const Options& options);
int check_plugin(const Options& options);
int list_types(const Options& options);
int describe_type(const Options& options);
int print_schema(const Options& options);
int create_project(const Options& options);

/// Loads the installed plugins and the libraries of --plugin.
framework::Catalogue load_catalogue(const Options& options);
/// Builds a manifest from the target, criterion, planner and settings of `solve` or `play`.
framework::Document make_target_manifest(const Options& options,
                                         const framework::Catalogue& catalogue);
std::string format_criterion(const rlhost_criterion& criterion);

}  // namespace rlhost::cli
