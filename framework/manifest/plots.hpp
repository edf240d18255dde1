// Validates the plots in a manifest's `figures`. docs/reports.md specifies the format.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include <rlhost/abi.h>

#include "framework/base/node.hpp"

namespace rlhost::framework {

/// The names that plots may refer to. If a list is nullopt, any name is accepted.
struct ResultNames {
  using Names = std::optional<std::vector<std::string>>;

  Names results, parameters, curves, statistics, actions;
  std::optional<std::vector<rlhost_factor>> factors;
  bool has_grid = true;
  bool is_sampled = false;  ///< The factors are real coordinates.
};

struct PlotType {
  std::vector<std::string> keys;
  std::string required{};  ///< The required key, or empty if there is none.
};
/// The map's key is the plot's `type`.
const std::map<std::string, PlotType>& get_plot_types();

void validate_plots(const Node& plots, const ResultNames& known);

}  // namespace rlhost::framework
