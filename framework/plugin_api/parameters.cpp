#include "framework/plugin_api/parameters.hpp"

#include <algorithm>
#include <cmath>

#include <nlohmann/json.hpp>

#include <rlhost/error.hpp>
#include <rlhost/math.hpp>

#include "framework/base/error.hpp"
#include "framework/plugin_api/array_values.hpp"

namespace rlhost::framework {
namespace {

constexpr std::uint64_t known_kinds = (RLHOST_INT64_ARRAY << 1) - 1;

/// Whether `predicate` is true for the `kinds` of a declaration and of all nested declarations.
bool all_kinds_satisfy(const rlhost_parameter& parameter, bool (*predicate)(std::uint64_t),
                       int depth = 0) {
  constexpr int max_depth = 16;
  if (depth > max_depth || !predicate(parameter.kinds)) return false;
  if (parameter.element != nullptr &&
      !all_kinds_satisfy(copy_sized_struct(parameter.element), predicate, depth + 1))
    return false;
  return std::ranges::all_of(list_parameters(parameter.fields), [&](const rlhost_parameter& field) {
    return field.name != nullptr && all_kinds_satisfy(field, predicate, depth + 1);
  });
}

Json to_json(const rlhost_value& value) {
  if (value.kind == RLHOST_BOOLEAN) return value.number != 0;
  if (value.kind == RLHOST_INTEGER) return static_cast<std::int64_t>(value.number);
  if (value.kind == RLHOST_REAL) return value.number;
  if (value.kind == RLHOST_TEXT) return value.text == nullptr ? "" : value.text;
  if (value.kind != RLHOST_LIST && value.kind != RLHOST_OBJECT) return nullptr;
  Json container = value.kind == RLHOST_LIST ? Json::array() : Json::object();
  for (std::int64_t i = 0; i < value.count; ++i) {
    (value.kind == RLHOST_LIST ? container.emplace_back() : container[value.items[i].key]) =
        to_json(value.items[i]);
  }
  return container;
}

/// Omits bounds of 2e9 or more in magnitude, which exist only to prevent overflow.
std::string format_range(const rlhost_parameter& parameter) {
  const auto is_shown = [](double bound) { return std::abs(bound) < 2e9; };
  const auto number = [](double x) {
    return x == std::floor(x) ? text(static_cast<std::int64_t>(x)) : text(x);
  };
  const auto [low, high] = std::pair(parameter.minimum, parameter.maximum);
  if (is_shown(low) && is_shown(high))
    return low == high ? " " + number(low)
                       : std::format(" from {} to {}", number(low), number(high));
  if (is_shown(low)) return " from " + number(low);
  return is_shown(high) ? " up to " + number(high) : "";
}

/// Converts a value without validation, as for a list with no `element` declaration.
Value parse_untyped_value(const Node& node) {
  const Json& json = node.json();
  if (json.is_null()) return {};
  if (json.is_boolean()) return {.kind = RLHOST_BOOLEAN, .number = node.as_boolean() ? 1.0 : 0.0};
  if (json.is_string()) return {.kind = RLHOST_TEXT, .text = node.as_string()};
  // Integers beyond 2^53 are rejected, because rounding could merge distinct identifiers.
  if (json.is_number_integer())
    return {.kind = RLHOST_INTEGER, .number = static_cast<double>(node.as_integer(-0x1p53))};
  if (json.is_number()) return {.kind = RLHOST_REAL, .number = json.get<double>()};
  Value container{.kind = json.is_array() ? RLHOST_LIST : RLHOST_OBJECT};
  if (json.is_array()) {
    for (const Node& item : node.items()) container.items.push_back(parse_untyped_value(item));
  } else {
    for (const std::string& key : node.keys())
      container.items.emplace_back(parse_untyped_value(node[key])).key = key;
  }
  return container;
}

Value parse_typed_value(const rlhost_parameter& parameter, const Node& node);

Value parse_member(const rlhost_parameter& field, const Node& node) {
  Value value =
      node.is_present() ? parse_typed_value(field, node) : Value::from(field.default_value);
  value.key = field.name;
  return value;
}

Value parse_list_value(const rlhost_parameter& parameter, const Node& node) {
  const auto size = static_cast<double>(node.json().size());
  if (size < parameter.minimum || size > parameter.maximum) {
    node.fail(std::format("has {} items, and its length must be{}", node.json().size(),
                          format_range(parameter)));
  }
  if (parameter.element == nullptr) return parse_untyped_value(node);
  Value list{.kind = RLHOST_LIST};
  for (const Node& item : node.items())
    list.items.push_back(parse_typed_value(copy_sized_struct(parameter.element), item));
  return list;
}

Value parse_object_value(const rlhost_parameter& parameter, const Node& node) {
  const std::vector<rlhost_parameter> fields = list_parameters(parameter.fields);
  node.reject_unknown_keys(get_type_names(fields));
  Value object{.kind = RLHOST_OBJECT};
  for (const rlhost_parameter& field : fields)
    object.items.push_back(parse_member(field, node[field.name]));
  return object;
}

Value parse_typed_value(const rlhost_parameter& parameter, const Node& node) {
  const Json& json = node.json();
  const auto accepts = [&](std::uint64_t kind) { return (parameter.kinds & kind) != 0; };
  if (json.is_null() ? accepts(RLHOST_NULL) : accepts(RLHOST_POLICY)) return {};
  if (accepts(array_kinds) && (json.is_array() || json.is_string() || json.is_binary()))
    return parse_array_value(parameter.kinds, node);
  if (json.is_boolean() && accepts(RLHOST_BOOLEAN)) return parse_untyped_value(node);
  if (json.is_number() && accepts(RLHOST_REAL))
    return {.kind = RLHOST_REAL, .number = node.as_number(parameter.minimum, parameter.maximum)};
  if (json.is_number() && accepts(RLHOST_INTEGER)) {
    const std::int64_t integer =
        node.as_integer(max(parameter.minimum, -0x1p53), min(parameter.maximum, 0x1p53));
    return {.kind = RLHOST_INTEGER, .number = static_cast<double>(integer)};
  }
  if (json.is_string() && accepts(RLHOST_PATH))
    return {.kind = RLHOST_TEXT, .text = node.as_existing_file().string()};
  if (json.is_string() && accepts(RLHOST_TEXT)) {
    const std::vector<std::string> choices = to_strings(parameter.choices);
    const bool known = std::ranges::contains(choices, node.as_string());
    if (!known && accepts(RLHOST_REAL) && !choices.empty())
      node.fail_expected(describe_accepted_values(parameter));
    return {.kind = RLHOST_TEXT,
            .text = choices.empty() ? node.as_string() : node.as_choice(choices)};
  }
  if (json.is_array() && accepts(RLHOST_LIST)) return parse_list_value(parameter, node);
  if (json.is_object() && accepts(RLHOST_OBJECT)) return parse_object_value(parameter, node);
  if (json.is_array()) {
    node.fail(std::format("expected {}, not a list; to try several values, write {{\"sweep\": {}}}",
                          describe_accepted_values(parameter), format_brief(json)));
  }
  if (json.is_object()) node.reject_unknown_keys({"sweep"});
  node.fail_expected(describe_accepted_values(parameter));
}

/// Returns the sources of a value's arrays, which identify them without hashing their contents.
std::string format_array_sources(const Value& value) {
  std::string sources =
      (value.kind & array_kinds) != 0 ? std::format("{}={};", value.key, value.text) : "";
  for (const Value& item : value.items) sources += format_array_sources(item);
  return sources;
}

}  // namespace

std::vector<rlhost_parameter> list_parameters(const rlhost_parameter* const* parameters) {
  std::vector<rlhost_parameter> list;
  for (; parameters != nullptr && *parameters != nullptr; ++parameters)
    list.push_back(copy_sized_struct(*parameters));
  return list;
}

bool is_well_formed(const rlhost_parameter* const* parameters) {
  rlhost_parameter all{};
  all.kinds = RLHOST_OBJECT;
  all.fields = parameters;
  return all_kinds_satisfy(all, [](std::uint64_t kinds) { return kinds != 0; });
}

Json get_default_value(const rlhost_parameter& parameter) {
  return to_json(parameter.default_value);
}

std::string describe_accepted_values(const rlhost_parameter& parameter) {
  std::vector<std::string> kinds;
  const auto accepts = [&](std::uint64_t kind) { return (parameter.kinds & kind) != 0; };
  if (accepts(RLHOST_BOOLEAN)) kinds.emplace_back("true or false");
  if (accepts(RLHOST_INTEGER)) kinds.push_back("a whole number" + format_range(parameter));
  if (accepts(RLHOST_REAL)) kinds.push_back("a number" + format_range(parameter));
  if (accepts(RLHOST_TEXT)) {
    const std::vector<std::string> choices = to_strings(parameter.choices);
    kinds.push_back(choices.empty() ? "a string"
                                    : std::format("\"{}\"", join_strings(choices, "\" or \"")));
  }
  if (accepts(RLHOST_PATH)) kinds.emplace_back("the path of a file");
  if (accepts(array_kinds)) {
    kinds.push_back(std::format("a list or a .npy file of {}numbers",
                                accepts(RLHOST_REAL_ARRAY) ? "" : "whole "));
  }
  if (accepts(RLHOST_POLICY)) kinds.emplace_back("a policy");
  if (accepts(RLHOST_LIST)) {
    const std::string list =
        parameter.minimum == parameter.maximum ? "a list of" + format_range(parameter) : "a list";
    kinds.push_back(
        parameter.element == nullptr
            ? list
            : std::format("{} (each {})", list,
                          describe_accepted_values(copy_sized_struct(parameter.element))));
  }
  if (accepts(RLHOST_OBJECT))
    kinds.push_back(std::format("an object {{{}}}",
                                join_strings(get_type_names(list_parameters(parameter.fields)))));
  if (accepts(~known_kinds)) kinds.emplace_back("a kind of value that only a later rlhost knows");
  if (accepts(RLHOST_NULL)) kinds.emplace_back("null");
  return join_strings(kinds, ", or ");
}

Arguments::Arguments(const std::string& type, const rlhost_parameter* const* parameters,
                     std::vector<Node> params)
    : params_(std::move(params)) {
  const std::vector<rlhost_parameter> list = list_parameters(parameters);
  const std::vector<std::string> known = get_type_names(list);
  for (const Node& object : params_) {
    for (const char* key : {"discount", "gamma"}) {
      if (object[key].is_present() && !std::ranges::contains(known, key))
        object[key].fail(
            "the discount is part of the problem: set the top-level `discount`, or --discount");
    }
    object.reject_unknown_keys(known, "parameter of " + type);
  }
  Value all{.kind = RLHOST_LIST};
  for (const rlhost_parameter& parameter : list) {
    const Node node = find_argument(parameter.name);
    if (!all_kinds_satisfy(parameter,
                           [](std::uint64_t kinds) { return (kinds & ~known_kinds) == 0; }))
      node.fail(type + " takes a kind of value here that only a later rlhost knows");
    all.items.push_back(parse_member(parameter, node));
    if ((parameter.kinds & RLHOST_POLICY) == 0) continue;
    const Node policy = node.is_present() ? node : node.with_value(get_default_value(parameter));
    if (policy) policy_ = policy;
  }
  const rlhost_value exported = all.to_abi(arena_);
  values_ = exported.items;
  key_ = type + dump_json(to_json(exported)) + format_array_sources(all);
}

Node Arguments::find_argument(const std::string& name) const {
  for (const Node& object : params_) {
    if (object[name].is_present()) return object[name];
  }
  return params_.back()[name];
}

void Arguments::fail(const PluginError& error, const Node& fallback,
                     const std::string& prefix) const {
  if (!error.is_input_error)
    throw std::runtime_error(format_crash_message(error.call, "failed") + ": " + error.what());
  if (error.parameter.empty()) fallback.fail(prefix + error.what());
  find_argument(error.parameter).fail(error.what());
}

}  // namespace rlhost::framework
