#include "framework/base/digest.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "framework/base/platform.hpp"

namespace rlhost::framework {

std::uint64_t compute_digest(std::string_view bytes) {
  return XXH3_64bits(bytes.data(), bytes.size());
}

std::uint64_t compute_file_digest(const std::filesystem::path& file) {
  return compute_digest(MappedFile(file).text());
}

}  // namespace rlhost::framework
