// A manifest as a document: reading it, overriding its values, and its top-level keys.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "framework/experiment/experiment.hpp"

namespace rlhost::framework {

Document read_manifest(const std::filesystem::path& file);

/// These create a manifest without a file, whose paths are relative to the working directory.
Document parse_manifest(std::string_view source, const std::string& name);
Document make_manifest(const Json& root, std::string name);

/// Call before reading any other key, as a later version may have keys that this one lacks.
void check_manifest_version(const Document& manifest);

/// Applies PATH=JSON, such as agents[0].params.epsilon=0.2. A bare word is a string.
void apply_setting(Document& manifest, std::string_view setting);

/// Validates the version, the set of top-level keys and the descriptive strings.
void validate_manifest_header(const Document& manifest);

void load_manifest_plugins(const Document& manifest, Catalogue& catalogue,
                           const CrashHistory& crash_history);

/// Without a list of `statistics`, any name is accepted.
Objective parse_objective(const Node& node,
                          const std::optional<std::vector<std::string>>& statistics);

/// Fills in labels and defaults, so that a later change in a plugin cannot alter the experiment.
Document resolve_defaults(const Document& manifest, const Catalogue& catalogue);

}  // namespace rlhost::framework
