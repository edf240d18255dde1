#include "framework/manifest/sweeps.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <nlohmann/json.hpp>

#include "framework/base/digest.hpp"
#include "framework/base/error.hpp"
#include "framework/manifest/schema.hpp"

namespace rlhost::framework {

struct Sweep {
  std::string path;
  std::string name;  ///< The part of the path that distinguishes it.
  std::vector<std::shared_ptr<const std::string>> values;  ///< As JSON, for labels and the summary.
};

/// The cross product of one agent's sweeps, of which the shared ones come first.
struct SweepGrid {
  std::vector<Sweep> sweeps;
  std::size_t point_count = 1;
};

namespace {

bool is_sweep(const Json& value) { return value.is_object() && value.contains("sweep"); }

bool contains_sweep(const Json& value) {
  return value.is_structured() &&
         (is_sweep(value) || std::any_of(value.begin(), value.end(), contains_sweep));
}

using FileValues = std::vector<std::pair<Json*, std::filesystem::path>>;

void find_files(const Node& location, Json& value, FileValues& files) {
  if (value.is_structured()) {
    for (Json& item : value) find_files(location, item, files);
  } else if (value.is_string() && std::filesystem::path(value.get<std::string>()).has_extension()) {
    std::error_code ignored;
    const std::filesystem::path file = location.with_value(value).as_path();
    if (std::filesystem::is_regular_file(file, ignored)) files.emplace_back(&value, file);
  }
}

/// Makes file names relative to their common directory, so that a stored manifest, whose paths are
/// absolute, gives the same labels.
Json get_label_values(const Node& list) {
  Json values = list.json();
  FileValues files;
  find_files(list, values, files);
  if (files.empty()) return values;
  std::filesystem::path common = files[0].second.parent_path();
  for (const auto& [value, file] : files) {
    while (common.has_relative_path() && *file.lexically_proximate(common).begin() == "..")
      common = common.parent_path();
  }
  for (const auto& [value, file] : files)
    *value = file.lexically_proximate(common).generic_string();
  return values;
}

/// Appends the sweeps at and below a node, in document order.
void find_sweeps(const Node& node, std::vector<Sweep>& sweeps) {
  if (!contains_sweep(node.json())) return;
  if (node.json().is_array()) {
    for (const Node& item : node.items()) find_sweeps(item, sweeps);
  } else if (!is_sweep(node.json())) {
    for (const std::string& key : node.keys()) find_sweeps(node[key], sweeps);
  } else {
    node.reject_unknown_keys({"sweep"});
    const std::size_t params = node.path().find(".params.");
    Sweep sweep{node.path(), node.path().substr(params == std::string::npos ? 0 : params + 8), {}};
    if (node.path().starts_with("agents[") && params == std::string::npos)
      sweep.name.erase(0, sweep.name.find('.') + 1);
    if (std::ranges::contains(sweeps, sweep.name, &Sweep::name)) sweep.name = sweep.path;
    for (const Node& value : node["sweep"].items()) {
      if (contains_sweep(value.json())) value.fail("a sweep cannot hold another sweep");
    }
    std::set<std::string_view> distinct;
    for (const Json& value : get_label_values(node["sweep"])) {
      const auto json = sweep.values.emplace_back(std::make_shared<std::string>(dump_json(value)));
      if (!distinct.insert(*json).second) node["sweep"].fail(std::format("lists {} twice", *json));
    }
    if (sweep.values.empty()) node["sweep"].fail("a sweep needs at least one value");
    sweeps.push_back(std::move(sweep));
  }
}

std::vector<SweepGrid> find_grids(const Node& agents, const std::vector<Sweep>& shared) {
  constexpr std::size_t max_agent_count = 1000;
  constexpr std::size_t max_job_count = 100'000;
  const std::vector<Node> entries = agents.items();
  if (entries.empty() || entries.size() > max_agent_count)
    agents.fail(std::format("must list from 1 to {} agents", max_agent_count));
  std::vector<SweepGrid> grids;
  std::size_t job_count = 0;
  for (const Node& entry : entries) {
    if (!entry.json().is_object()) entry.fail_expected(R"(an object such as {"type": "NAME"})");
    entry.reject_unknown_keys(get_keys("agent"));
    auto& [sweeps, point_count] = grids.emplace_back(shared);
    find_sweeps(entry["params"], sweeps);
    for (const Sweep& sweep : sweeps)
      point_count = std::min(point_count * sweep.values.size(), max_job_count + 1);
    job_count += point_count;
    if (job_count > max_job_count)
      entry.fail(std::format("the sweeps make more than {} combinations, which is the limit",
                             max_job_count));
  }
  return grids;
}

}  // namespace

std::vector<std::string> make_agent_labels(const std::vector<Node>& agents) {
  std::map<std::string, std::size_t> count_by_type;
  // By type and parameter.
  std::map<std::string, std::map<std::string, std::vector<const Json*>>> given_values;
  for (const Node& agent : agents) {
    const std::string type = dump_json(agent["type"].json());
    ++count_by_type[type];
    for (const std::string& key : agent["params"].keys())
      given_values[type][key].push_back(&agent["params"][key].json());
  }
  std::vector<std::string> labels;
  std::set<std::string> used_labels;
  for (const Node& agent : agents) {
    const std::string type = dump_json(agent["type"].json());
    std::string base = agent[agent["label"] ? "label" : "type"].as_string();
    for (const std::string& key : agent["params"].keys()) {
      const Node parameter = agent["params"][key];
      const Json& value = parameter.json();
      const std::vector<const Json*>& values = given_values[type][key];
      const bool differs =
          (values.size() < count_by_type[type] && !value.is_null()) ||
          std::ranges::any_of(values, [&](const Json* other) { return *other != value; });
      if (!agent["label"] && differs && !value.contains("sweep"))
        base += std::format(" {}={}", key, format_brief(value, true));
    }
    std::string label = base;
    for (int suffix = 2; !used_labels.insert(label).second; ++suffix) {
      if (agent["label"]) agent["label"].fail("another agent has this label");
      label = std::format("{} #{}", base, suffix);
    }
    labels.push_back(label);
  }
  return labels;
}

std::generator<JobEntry> expand_jobs(const Document& manifest) {
  const Node root(manifest);
  std::vector<Sweep> shared;
  for (const std::string& key : get_sweepable_keys()) find_sweeps(root[key], shared);
  const std::vector<SweepGrid> grids = find_grids(root["agents"], shared);
  const std::vector<std::string> labels = make_agent_labels(root["agents"].items());
  std::int64_t position = 0;
  for (std::size_t agent = 0; agent < grids.size(); ++agent) {
    for (std::size_t point = 0; point < grids[agent].point_count; ++point, ++position) {
      JobIdentity job{labels[agent],
                      labels[agent],
                      {},
                      position,
                      compute_digest(std::format("{}\n{}", manifest.name, position))};
      SweepChoice choice;
      std::vector<std::string> settings;
      std::size_t stride = grids[agent].point_count;
      std::size_t shared_point = 0;
      for (const Sweep& sweep : grids[agent].sweeps) {
        stride /= sweep.values.size();
        const std::size_t index = choice[sweep.path] = point / stride % sweep.values.size();
        const bool is_shared = job.sweep.size() < shared.size();
        if (is_shared) shared_point = point / stride;
        job.sweep.push_back({sweep.name, sweep.values[index], !is_shared});
        const std::string value = format_brief(Json::parse(*sweep.values[index]), true);
        settings.push_back(sweep.name + "=" +
                           (value.ends_with("...") ? std::format("#{}", index + 1) : value));
      }
      if (!settings.empty()) job.label += " (" + join_strings(settings) + ")";
      const Node node(manifest, choice);
      if (node["seed"]) job.seed = node["seed"].as_integer(0);
      JobEntry entry{std::move(job), node, node["agents"].items()[agent], shared_point};
      co_yield std::move(entry);
    }
  }
}

}  // namespace rlhost::framework
