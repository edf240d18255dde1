// The versions of the file formats. A version is incremented only if an earlier release would
// misread the new files. Every release reads all earlier versions, which tests/frozen verifies.
#pragma once

#include <string>

#include "framework/base/json.hpp"

namespace rlhost::framework {

inline constexpr int manifest_format_version = 1;
/// This covers every other file in an output directory, including the checkpoint.
inline constexpr int result_format_version = 1;

/// Throws InputError unless a file's `format_version` is from 1 to `latest`.
void require_version(const std::string& file, const Json& version,
                     int latest = result_format_version);

}  // namespace rlhost::framework
