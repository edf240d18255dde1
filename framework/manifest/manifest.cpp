#include "framework/manifest/manifest.hpp"

#include <algorithm>
#include <charconv>

#include <nlohmann/json.hpp>

#include "framework/base/error.hpp"
#include "framework/base/format_version.hpp"
#include "framework/manifest/schema.hpp"
#include "framework/manifest/sweeps.hpp"

namespace rlhost::framework {
namespace {

Json parse_setting_value(std::string_view source, const std::string& name) {
  const bool is_json_syntax = source.find_first_of("{[\"") == 0;
  return is_json_syntax || Json::accept(source) ? parse_json(source, name) : Json(source);
}

template <class Type>
void fill_defaults(Json& entry, const std::vector<Type>& types) {
  const auto type =
      std::ranges::find_if(types, [&](const Type& t) { return entry["type"] == t.name; });
  if (type == types.end()) return;  // The type is swept.
  for (const rlhost_parameter& parameter : list_parameters(type->parameters)) {
    Json& params = entry["params"];
    if (!params.contains(parameter.name) && !params.contains("sweep"))
      params[parameter.name] = get_default_value(parameter);
  }
}

}  // namespace

Document read_manifest(const std::filesystem::path& file) {
  constexpr std::uintmax_t max_bytes = 64'000'000;
  Document manifest = parse_manifest(read_file(file, max_bytes), file.string());
  manifest.directory = file.parent_path();
  return manifest;
}

Document parse_manifest(std::string_view source, const std::string& name) {
  return make_manifest(parse_json(source, name), name);
}

Document make_manifest(const Json& root, std::string name) {
  Document manifest{std::move(name), {}, std::make_shared<Json>(root)};
  if (!root.is_object()) Node(manifest).fail_expected("an object");
  return manifest;
}

void check_manifest_version(const Document& manifest) {
  if (const Node version = Node(manifest)["format_version"])
    require_version(manifest.name, version.as_integer(1), manifest_format_version);
}

void apply_setting(Document& manifest, std::string_view setting) {
  const std::string name = std::format("--set {}", setting);
  const std::size_t equals = setting.find('=');
  if (equals == std::string_view::npos) throw InputError(name + ": expected PATH=VALUE");
  constexpr int max_depth = 32;
  int depth = 0;
  Json* target = manifest.root.get();
  for (std::string_view rest = setting.substr(0, equals); !rest.empty();) {
    const std::string_view before = setting.substr(0, rest.data() - setting.data());
    const std::string key(rest.substr(0, rest.find_first_of(".[]")));
    rest.remove_prefix(std::min(key.size() + 1, rest.size()));
    if (key.empty()) continue;
    if (++depth > max_depth)
      throw InputError(std::format("{}: the path has more than {} keys", name, max_depth));
    if (target->is_array()) {
      std::size_t index = 0;
      const auto [end, error] = std::from_chars(key.data(), key.data() + key.size(), index);
      if (error != std::errc() || end != key.data() + key.size() || index >= target->size()) {
        throw InputError(std::format("{}: {} is a list of {}, counted from 0, and has no item '{}'",
                                     name, before.substr(0, before.size() - 1), target->size(),
                                     key));
      }
      target = &(*target)[index];
    } else {
      if (!target->is_object()) *target = Json::object();
      target = &(*target)[key];
    }
  }
  if (depth == 0) throw InputError(name + ": expected PATH=VALUE");
  *target = parse_setting_value(setting.substr(equals + 1), name);
}

void validate_manifest_header(const Document& manifest) {
  check_manifest_version(manifest);
  const Node root(manifest);
  root.reject_unknown_keys(get_keys("manifest"));
  for (const char* key : {"title", "question", "finding"}) {
    if (root[key] && !root[key].json().is_string()) root[key].fail_expected("a string");
  }
}

void load_manifest_plugins(const Document& manifest, Catalogue& catalogue,
                           const CrashHistory& crash_history) {
  const Node list = Node(manifest)["plugins"];
  if (!list) return;
  for (const Node& library : list.items()) {
    const std::filesystem::path file = library.as_path();
    try {
      catalogue.add_library(file, crash_history);
    } catch (const InputError& error) {
      library.fail(error.what());
    }
  }
}

Objective parse_objective(const Node& node,
                          const std::optional<std::vector<std::string>>& statistics) {
  if (!node) return {};
  node.reject_unknown_keys(get_keys("objective"));
  if (node.keys().size() != 1)
    node.fail_expected(R"({"maximise": STATISTIC} or {"minimise": STATISTIC})");
  const Node name = node[node.keys()[0]];
  return {statistics ? name.as_choice(*statistics) : name.as_string(),
          node.keys()[0] == "minimise"};
}

Document resolve_defaults(const Document& manifest, const Catalogue& catalogue) {
  Document copy = manifest;
  copy.root = std::make_shared<Json>(Json{{"format_version", 1}});
  Json& root = *copy.root;
  for (const auto& [key, value] : manifest.root->items()) {
    if (key != "format_version" || !value.is_null()) root[key] = value;
  }
  if (root["environment"].contains("type"))
    fill_defaults(root["environment"], catalogue.environments());
  const std::vector<std::string> labels = make_agent_labels(Node(manifest)["agents"].items());
  for (std::size_t i = 0; i < labels.size(); ++i) {
    root["agents"][i]["label"] = labels[i];
    fill_defaults(root["agents"][i], catalogue.agents());
  }
  root.erase("$schema");  // Its relative path would be wrong in an output directory.
  root.emplace("runs", 1);
  root.emplace("seed", 0);
  return copy;
}

}  // namespace rlhost::framework
