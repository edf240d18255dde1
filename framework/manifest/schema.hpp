// The manifest's keys are defined once, in format.json, for both the parser and the JSON Schema.
//
// That file contains JSON Schema definitions with three shorthands: an object rejects other keys
// and accepts null for optional ones; `sweeps` allows a sweep instead of a value; and `exclusive`
// names two mutually exclusive keys.
#pragma once

#include <string>
#include <vector>

#include "framework/base/json.hpp"
#include "framework/plugin_api/catalogue.hpp"

namespace rlhost::framework {

/// Returns a draft 7 schema for editors. It omits whatever depends on a configured plugin, such as
/// curve names, which only the host validates.
Json make_manifest_schema(const Catalogue& catalogue);

const Json& get_manifest_format();

/// Returns the keys of one of the format's objects, such as "grading".
std::vector<std::string> get_keys(const std::string& object);

/// Returns the `enum` values of an object's key.
std::vector<std::string> get_choices(const std::string& object, const std::string& key);

/// Returns the top-level keys that may contain sweeps, in the order that labels list them.
std::vector<std::string> get_sweepable_keys();

}  // namespace rlhost::framework
