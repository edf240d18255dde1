// Declarations shared by the fuzz targets. A target may reject an input with an InputError; any
// other exception is a bug.
#pragma once

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>

// The interface of libFuzzer.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size);
extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t capacity);

namespace rlhost::fuzz {

inline void require(bool condition, const char* property) {
  if (!condition) throw std::logic_error(std::string("property violated: ") + property);
}

}  // namespace rlhost::fuzz
