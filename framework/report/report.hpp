// Writes report.html from the files of an output directory. The C++ code selects and packs a few
// megabytes of data, and the scripts in page/ render it.
#pragma once

#include <filesystem>

#include "framework/base/node.hpp"

namespace rlhost::framework {

inline constexpr const char* report_file = "report.html";

/// The other result files must exist, and the manifest's plots must have been validated.
void write_report(const std::filesystem::path& directory, Json summary, const Document& manifest);

/// Takes the plots and texts from `manifest`, or from the directory's manifest if that is empty.
/// Throws InputError if they do not match the results, or a file is corrupt or of another version.
void redraw_report(const std::filesystem::path& directory,
                   const std::filesystem::path& manifest = {});

}  // namespace rlhost::framework
