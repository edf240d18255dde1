// Parses array parameters from a JSON list, a .npy file or an embedding program's memory.
#pragma once

#include <cstdint>
#include <string_view>

#include <rlhost/value.hpp>

#include "framework/base/node.hpp"

namespace rlhost::framework {

inline constexpr std::uint64_t array_kinds =
    RLHOST_REAL_ARRAY | RLHOST_INT32_ARRAY | RLHOST_INT64_ARRAY;

/// Returns a manifest value that refers to an aligned array, which must outlive everything built
/// from the manifest. `type` is a NumPy dtype, such as "<f8". JSON text cannot produce this value.
Json borrow_array(const void* numbers, std::int64_t count, std::string_view type);

/// Returns an array of one of the `kinds`, whose `text` identifies its source. Elements that
/// already have the target type are not copied. A multidimensional array is read in C order.
Value parse_array_value(std::uint64_t kinds, const Node& node);

}  // namespace rlhost::framework
