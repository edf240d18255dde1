// Non-cryptographic hashes, which detect accidental changes.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>

namespace rlhost::framework {

/// The hash is XXH3, which is stable across platforms and releases.
std::uint64_t compute_digest(std::string_view bytes);
std::uint64_t compute_file_digest(const std::filesystem::path& file);

}  // namespace rlhost::framework
