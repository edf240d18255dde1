#include "framework/manifest/plots.hpp"

#include <algorithm>
#include <limits>
#include <ranges>

#include <nlohmann/json.hpp>

#include "framework/base/error.hpp"
#include "framework/manifest/schema.hpp"

namespace rlhost::framework {
namespace {

using Names = std::vector<std::string>;

/// Returns the items of a list, a scalar as one item, or no items if the value is absent.
std::vector<Node> get_items_or_value(const Node& node) {
  if (!node) return {};
  return node.json().is_array() ? node.items() : std::vector{node};
}

void check_plot_name(const Node& node, const ResultNames::Names& known, std::string_view kind) {
  const std::string name = node.as_string();
  if (!known) return;
  const bool is_prefix = kind == "curve" && name.ends_with('*');
  const auto matches = [&](const std::string& candidate) {
    return is_prefix ? candidate.starts_with(name.substr(0, name.size() - 1)) : candidate == name;
  };
  if (std::ranges::any_of(*known, matches)) return;
  node.fail(std::format("this study has no {} '{}'{}", kind, name,
                        known->empty() ? "" : format_suggestion(name, *known)));
}

void check_plot_names(const Node& node, const ResultNames::Names& known, const char* kind) {
  if (node.json().is_array() && node.json().empty()) node.fail_expected("at least one name");
  for (const Node& name : get_items_or_value(node)) check_plot_name(name, known, kind);
}

/// Validates the keys that do not depend on the study.
void check_plot_style(const Node& plot) {
  for (const char* key : {"title", "caption", "x_label", "y_label", "column"}) {
    if (plot[key]) (void)plot[key].as_string();
  }
  for (const char* key : {"log_x", "log_y", "arrows", "greedy"}) {
    if (plot[key]) (void)plot[key].as_boolean();
  }
  for (const std::string axis : {"x", "y", "z"}) {
    const Node range = plot[axis + "_range"];
    if (!range) continue;
    const std::vector<Node> bounds = get_items_or_value(range);
    constexpr double largest = std::numeric_limits<double>::max();
    if (bounds.size() != 2 ||
        bounds[0].as_number(-largest, largest) >= bounds[1].as_number(-largest, largest))
      range.fail_expected("[low, high]");
    if (plot["log_" + axis].json() == true && bounds[0].json() <= 0)
      bounds[0].fail_expected("a positive number on a logarithmic axis");
  }
}

void check_run_plot(const Node& plot, const std::string& type, const ResultNames& known) {
  if (type == "curve") {
    if (!plot["y"]) plot["y"].fail_expected("the name of a curve");
    check_plot_names(plot["y"], known.curves, "curve");
    if (plot["x"]) check_plot_name(plot["x"], known.curves, "curve");
    if (plot["transform"]) (void)plot["transform"].as_choice(get_choices("figure", "transform"));
    if (plot["smooth"]) (void)plot["smooth"].as_integer(1);
    return;
  }
  if (type == "sweep" && known.parameters && known.parameters->empty())
    plot["type"].fail("this study sweeps no parameter");
  if (plot["x"]) check_plot_name(plot["x"], known.parameters, "swept parameter");
  if (type == "table" && !plot["columns"]) plot["columns"].fail_expected("a list of statistics");
  check_plot_names(plot[type == "table" ? "columns" : "y"], known.statistics, "statistic");
}

/// Several environments may declare the factor, and the value must be valid for at least one.
void check_factor_value(const Node& value, const std::string& name,
                        const std::vector<rlhost_factor>& factors) {
  const Json& json = value.json();
  const std::string label = json.is_string() ? json.get<std::string>() : dump_json(json);
  const rlhost_factor* last = nullptr;
  for (const rlhost_factor& factor : factors) {
    if (factor.name != name) continue;
    if (std::ranges::contains(to_strings(factor.labels), label)) return;
    if (json.is_number() && json >= factor.first && json < factor.first + factor.count) return;
    last = &factor;
  }
  if (last == nullptr) return;
  if (const Names labels = to_strings(last->labels); !labels.empty())
    value.fail("the factor has no such value" +
               format_suggestion(format_brief(json, true), labels));
  value.fail_expected(
      std::format("a number from {} to {}", last->first, last->first + last->count - 1));
}

void check_plot_factors(const Node& plot, const ResultNames& known) {
  ResultNames::Names names;
  if (known.factors) {
    std::set<std::string> distinct;
    for (const rlhost_factor& factor : *known.factors) distinct.insert(factor.name);
    names.emplace(distinct.begin(), distinct.end());
  }
  std::set<std::string> used;
  const auto use_factor = [&](const Node& node, const std::string& name) {
    check_plot_name(node.with_value(Json(name)), names, "state factor");
    if (!used.insert(name).second) node.fail(std::format("the plot already uses '{}'", name));
  };
  for (const char* key : {"x", "y", "by", "panels"}) {
    if (plot[key]) use_factor(plot[key], plot[key].as_string());
  }
  for (const std::string& name : plot["at"].keys()) {
    const Node value = plot["at"][name];
    use_factor(value, name);
    if (value.json() == "mean") continue;
    // The report page uses the nearest sample point.
    if (known.is_sampled || !value.json().is_string()) (void)value.as_number(-0x1p53, 0x1p53);
    if (known.is_sampled || !known.factors) continue;
    if (!value.json().is_string()) (void)value.as_integer(-0x1p53);
    check_factor_value(value, name, *known.factors);
  }
}

void check_state_plot(const Node& plot, const std::string& type, const ResultNames& known) {
  if (known.factors && known.factors->empty())
    plot["type"].fail("this plot needs discrete states, or one or two bounded real observations");
  if (!known.has_grid && (type == "paths" || plot["arrows"].json() == true))
    plot[type == "paths" ? "type" : "arrows"].fail("the environment declares no map");
  check_plot_factors(plot, known);
  const Names action_tables{"visits", "action_values", "policy"};
  Names state_tables = get_choices("figure", "of");
  std::erase(state_tables, "policy");
  const std::string of =
      plot["of"] ? plot["of"].as_choice(type == "actions" ? action_tables : state_tables) : "";
  const bool needs_action = type == "threshold" || (of == "action_values" && type != "actions");
  if (needs_action && !plot["action"]) plot["action"].fail_expected("the name of an action");
  if (of == "column" && !plot["column"])
    plot["column"].fail_expected("the name of a planner's column");
  if (const Node action = plot["action"]) {
    // A numeric action name may be written as a JSON number.
    const Json name = action.json().is_number() ? Json(dump_json(action.json())) : action.json();
    check_plot_name(action.with_value(name), known.actions, "action");
  }
  for (const Node& snapshot : get_items_or_value(plot["snapshots"])) {
    if (snapshot.json().is_number()) {
      (void)snapshot.as_integer(0);
    } else {
      (void)snapshot.as_choice(get_manifest_format().at("snapshot").at("else").at("enum"));
    }
  }
}

}  // namespace

const std::map<std::string, PlotType>& get_plot_types() {
  const auto make_type = [](Names keys, std::string required = "") {
    keys.insert(keys.end(), {"type", "title", "caption", "results", "x_label", "y_label", "x_range",
                             "y_range", "log_x", "log_y"});
    return PlotType{std::move(keys), std::move(required)};
  };
  static const std::map<std::string, PlotType> types{
      {"curve", make_type({"y", "x", "transform", "smooth"}, "y")},
      {"sweep", make_type({"y", "x"})},
      {"bars", make_type({"y"})},
      {"table", make_type({"columns"}, "columns")},
      {"heat_map", make_type({"of", "action", "column", "x", "y", "at", "panels", "snapshots",
                              "z_range", "arrows"})},
      {"surface",
       make_type({"of", "action", "column", "x", "y", "at", "panels", "snapshots", "z_range"})},
      {"lines", make_type({"of", "action", "column", "x", "by", "at", "panels", "snapshots"})},
      {"policy", make_type({"x", "y", "at", "panels", "snapshots", "greedy"})},
      {"threshold", make_type({"action", "x", "y", "by", "at", "panels", "snapshots"}, "action")},
      {"paths", make_type({"snapshots"})},
      {"actions", make_type({"of", "at", "snapshots"})},
      {"states", make_type({"snapshots"})}};
  return types;
}

void validate_plots(const Node& plots, const ResultNames& known) {
  if (!plots) return;
  constexpr std::size_t max_plot_count = 100;
  if (plots.items().size() > max_plot_count)
    plots.fail(std::format("may list {} figures at most", max_plot_count));
  const Names type_names(std::from_range, std::views::keys(get_plot_types()));
  for (const Node& plot : plots.items()) {
    if (plot.json() == "auto") continue;
    if (!plot.json().is_object())
      plot.fail_expected(R"("auto", or an object such as {"type": "curve", "y": "return"})");
    const std::string type = plot["type"].as_choice(type_names);
    const Names& keys = get_plot_types().at(type).keys;
    const bool is_state_plot = std::ranges::contains(keys, "snapshots");
    plot.reject_unknown_keys(keys);
    check_plot_style(plot);
    check_plot_names(plot["results"], known.results, "result or agent");
    (is_state_plot ? check_state_plot : check_run_plot)(plot, type, known);
  }
}

}  // namespace rlhost::framework
