#include "framework/manifest/schema.hpp"

#include <cmath>
#include <map>

#include <nlohmann/json.hpp>

#include "framework/base/error.hpp"
#include "framework/manifest/plots.hpp"
#include "framework/plugin_api/array_values.hpp"

namespace rlhost::framework {
namespace {

Json make_object(const std::string& key, const Json& value) { return Json::object({{key, value}}); }
Json make_ref(const std::string& name) { return make_object("$ref", "#/definitions/" + name); }
Json match_type(const char* type) { return make_object("type", type); }

// Alternatives use if/then/else, for which validators give clearer messages than for anyOf.
Json make_if_then(Json condition, Json then) {
  return {{"if", std::move(condition)}, {"then", std::move(then)}};
}

/// Matches an object that has `key`, with a value that satisfies `schema`.
Json match_key(const std::string& key, const Json& schema) {
  return {{"type", "object"},
          {"required", Json::array({key})},
          {"properties", make_object(key, schema)}};
}
Json match_type_key(const std::string& name) {
  return match_key("type", make_object("const", name));
}
Json match_member(const std::string& key, const Json& schema) {
  return make_object("properties", make_object(key, schema));
}

Json make_closed_object(const Json& properties) {
  return {{"type", "object"}, {"properties", properties}, {"additionalProperties", false}};
}

/// JSON has no infinite bound.
void add_bound(Json& schema, const char* key, double bound) {
  if (!std::isfinite(bound)) return;
  const bool is_integer = std::abs(bound) <= 0x1p53 && bound == std::floor(bound);
  schema[key] = is_integer ? Json(static_cast<std::int64_t>(bound)) : Json(bound);
}

class SchemaWriter {
 public:
  explicit SchemaWriter(const Catalogue& catalogue) {
    for (const auto& [name, definition] : get_manifest_format().items()) {
      Json expanded = expand(definition);
      definitions_[name] = std::move(expanded);
    }
    add_plots();
    for (const auto& [name, params] : add_types("environment", catalogue.environments())) {
      add_rule("environment", make_if_then(match_type_key(name), match_member("params", params)));
      const Json evaluation = match_member("evaluation", match_member("params", params));
      add_rule("manifest",
               make_if_then(match_key("environment", match_type_key(name)), evaluation));
    }
    Json agent_rules = Json::array({true});
    for (const auto& [name, params] : add_types("agent", catalogue.agents()))
      agent_rules.push_back(make_if_then(match_type_key(name), match_member("params", params)));
    definitions_["agent_params"] = make_object("allOf", agent_rules);
    add_rule("agent", make_ref("agent_params"));
    add_rule("policy_agent", make_ref("agent_params"));
  }

  [[nodiscard]] Json make_document() const {
    Json root{{"$schema", "http://json-schema.org/draft-07/schema#"}, {"title", "rlhost manifest"}};
    root.update(definitions_.at("manifest"));
    (root["definitions"] = definitions_).erase("manifest");
    return root;
  }

 private:
  void add_rule(const std::string& definition, Json rule) {
    definitions_.at(definition)["allOf"].push_back(std::move(rule));
  }

  /// Returns a reference to a deduplicated definition of `schema`.
  Json intern_schema(const Json& schema) {
    const auto [found, is_new] =
        names_.try_emplace(dump_json(schema), std::format("value_{}", names_.size()));
    if (is_new) definitions_[found->second] = schema;
    return make_ref(found->second);
  }

  Json allow_sweep(const Json& schema) {
    const Json value = intern_schema(schema);
    const Json values{{"description", "The values to try, each of which gives a separate result"},
                      {"type", "array"},
                      {"minItems", 1},
                      {"uniqueItems", true},
                      {"items", value}};
    Json conditional = make_if_then(
        match_key("sweep", true), intern_schema(make_closed_object(make_object("sweep", values))));
    conditional["else"] = value;
    return conditional;
  }

  /// Expands the shorthands of format.json.
  Json expand(Json schema, bool nullable = false) {
    Json annotations = Json::object();
    for (const char* key : {"description", "default"}) {
      if (schema.contains(key)) annotations[key] = schema[key];
      schema.erase(key);
    }
    if (schema.contains("items")) schema["items"] = expand(schema["items"]);
    if (schema.contains("properties")) expand_object(schema);
    const bool sweeps = schema.erase("sweeps") > 0;
    if (nullable) schema = Json{{"if", match_type("null")}, {"else", schema}};
    // Draft 7 ignores the siblings of $ref.
    if (schema.contains("$ref") && !sweeps) schema = make_object("allOf", Json::array({schema}));
    annotations.update(sweeps ? allow_sweep(schema) : schema);
    return annotations;
  }

  void expand_object(Json& schema) {
    const Json required = schema.value("required", Json::array());
    Json properties = schema["properties"];
    for (const auto& [key, value] : properties.items())
      value = expand(value, std::count(required.begin(), required.end(), key) == 0);
    schema.update(make_closed_object(properties));
    if (!schema.contains("exclusive")) return;
    const Json keys = schema["exclusive"];
    schema.erase("exclusive");
    const Json null{{"description",
                     std::format("Give either {} or {}", dump_json(keys[0]), dump_json(keys[1]))},
                    {"type", "null"}};
    schema["allOf"].push_back(make_if_then(
        match_key(keys[0], make_object("not", match_type("null"))), match_member(keys[1], null)));
  }

  void add_plots() {
    Json types = Json::array();
    for (const auto& [type, plot_type] : get_plot_types()) {
      types.push_back(type);
      for (const std::string& key : plot_type.keys) {
        if (!definitions_["figure"]["properties"].contains(key))
          throw std::logic_error("format.json lacks the plot key " + key);
      }
      Json rule = make_object("propertyNames", make_object("enum", plot_type.keys));
      if (!plot_type.required.empty()) rule["required"] = Json::array({plot_type.required});
      add_rule("figure", make_if_then(match_type_key(type), rule));
    }
    definitions_["figure_type"] = make_object("enum", types);
  }

  /// Defines the types' names, and returns the schema of each one's `params`.
  template <class Type>
  std::map<std::string, Json> add_types(const std::string& kind, const std::vector<Type>& types) {
    std::map<std::string, Json> params;
    Json names = Json::array();
    Json descriptions = Json::array();
    for (const Type& type : types) {
      Json object = make_closed_object(make_properties(type.parameters));
      object["type"] = Json::array({"object", "null"});
      if (!params.try_emplace(type.name, intern_schema(allow_sweep(object))).second) continue;
      names.push_back(type.name);
      descriptions.push_back(type.help);
    }
    definitions_[kind + "_type"] = {{"enum", names}, {"enumDescriptions", descriptions}};
    return params;
  }

  Json make_properties(const rlhost_parameter* const* parameters) {
    Json properties = Json::object();
    for (const rlhost_parameter& parameter : list_parameters(parameters)) {
      const std::string help = parameter.help == nullptr ? "" : std::format("{}. ", parameter.help);
      Json property{
          {"description", std::format("{}Takes {}.", help, describe_accepted_values(parameter))},
          {"default", get_default_value(parameter)}};
      property.update(allow_sweep(make_value_schema(parameter)));
      properties[parameter.name] = std::move(property);
    }
    return properties;
  }

  /// Each keyword constrains only values of its own type, so all kinds share one schema.
  Json make_value_schema(const rlhost_parameter& parameter) {
    const auto accepts = [&](std::uint64_t kinds) { return (parameter.kinds & kinds) != 0; };
    Json schema = make_object("type", Json::array());
    const auto allow = [&](std::uint64_t kinds, const char* type) {
      if (accepts(kinds)) schema["type"].push_back(type);
    };
    allow(RLHOST_BOOLEAN, "boolean");
    allow(RLHOST_INTEGER | RLHOST_REAL, accepts(RLHOST_REAL) ? "number" : "integer");
    allow(RLHOST_TEXT | RLHOST_PATH | RLHOST_POLICY | array_kinds, "string");
    allow(RLHOST_LIST | array_kinds, "array");
    allow(RLHOST_OBJECT | RLHOST_POLICY, "object");
    allow(RLHOST_NULL, "null");

    if (accepts(RLHOST_INTEGER | RLHOST_REAL)) {
      add_bound(schema, "minimum", parameter.minimum);
      add_bound(schema, "maximum", parameter.maximum);
    }
    if (const auto choices = to_strings(parameter.choices); !choices.empty())
      schema.update(make_if_then(match_type("string"), make_object("enum", choices)));
    if (accepts(RLHOST_LIST)) {
      add_bound(schema, "minItems", std::max(parameter.minimum, 0.0));
      add_bound(schema, "maxItems", parameter.maximum);
      if (parameter.element != nullptr)
        schema["items"] = allow_sweep(make_value_schema(copy_sized_struct(parameter.element)));
    }
    if (accepts(RLHOST_POLICY)) {
      schema["examples"] = Json::array({"uniform", "optimal"});
      schema["allOf"].push_back(make_if_then(match_type("object"), make_ref("policy")));
    } else if (accepts(RLHOST_OBJECT)) {
      schema["properties"] = make_properties(parameter.fields);
      schema["additionalProperties"] = false;
    }
    return schema;
  }

  Json definitions_ = Json::object();
  std::map<std::string, std::string> names_;  ///< Maps a shared schema's text to its name.
};

}  // namespace

Json make_manifest_schema(const Catalogue& catalogue) {
  return SchemaWriter(catalogue).make_document();
}

const Json& get_manifest_format() {
  using namespace std::string_view_literals;
  static const Json format = parse_json(
#include "format.inc"
      , "format.json");
  return format;
}

std::vector<std::string> get_keys(const std::string& object) {
  return get_object_keys(get_manifest_format().at(object).at("properties"));
}

std::vector<std::string> get_choices(const std::string& object, const std::string& key) {
  return get_manifest_format().at(object).at("properties").at(key).at("enum");
}

std::vector<std::string> get_sweepable_keys() {
  std::vector<std::string> keys;
  for (const auto& key : get_manifest_format().at("manifest").at("properties").items()) {
    if (key.value().contains("sweeps")) keys.push_back(key.key());
  }
  return keys;
}

}  // namespace rlhost::framework
