// Parses and formats JSON, with stricter validation than the library's.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include <nlohmann/json_fwd.hpp>

namespace rlhost::framework {

using Json = nlohmann::ordered_json;

/// Accepts comments and a byte-order mark. Duplicate keys and excessive nesting throw an InputError
/// whose message begins with `name`.
Json parse_json(std::string_view source, const std::string& name);

std::string read_file(const std::filesystem::path& file, std::uintmax_t byte_limit = UINTMAX_MAX);

/// Returns no keys for null.
std::vector<std::string> get_object_keys(const Json& object);

/// Formats a value for a message or a label, truncating it if it is long.
std::string format_brief(const Json& value, bool omit_quotes = false);

/// Serializes a value, replacing invalid UTF-8.
std::string dump_json(const Json& value, int indent = -1);

/// JSON has no infinities: they become "inf" and "-inf", and NaN becomes null.
Json to_json_number(double value);
double from_json_number(const Json& value);

}  // namespace rlhost::framework
