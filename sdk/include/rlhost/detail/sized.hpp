// Reads a struct from the other side of the ABI, which may be older or newer.
#pragma once

#include <algorithm>
#include <cstring>

namespace rlhost::detail {

/// Returns a copy with this header's struct size, which is safe to pass on. Missing members are
/// zero.
template <class Table>
Table copy_sized_struct(const Table* table) {
  Table copy{};
  if (table == nullptr) return copy;
  std::memcpy(&copy, table, std::min<std::size_t>(table->size, sizeof copy));
  copy.size = sizeof copy;
  return copy;
}

}  // namespace rlhost::detail
