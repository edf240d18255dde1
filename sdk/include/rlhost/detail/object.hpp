// Base classes of the objects to which the ABI's `self` pointers refer.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <rlhost/abi.h>
#include <rlhost/detail/arena.hpp>
#include <rlhost/detail/contract/members.hpp>
#include <rlhost/error.hpp>

namespace rlhost::detail {

/// An object that cannot be copied or moved, because its C table points into it.
struct NonMovable {
  NonMovable() = default;
  NonMovable(const NonMovable&) = delete;
  NonMovable& operator=(const NonMovable&) = delete;
  virtual ~NonMovable() = default;
};

class Runs : public NonMovable {
 public:
  virtual void swap(std::int64_t a, std::int64_t b) noexcept = 0;
  /// The host calls this only if gauges were declared.
  virtual void read_gauges(std::int64_t /*lane*/, double* /*values*/) const {}

  static Runs& from_self(void* self) { return *static_cast<Runs*>(self); }
  static void swap_lanes(void* self, std::int64_t a, std::int64_t b) { from_self(self).swap(a, b); }
};

class Configured : public NonMovable {
 public:
  static Configured& from_self(void* self) { return *static_cast<Configured*>(self); }

  static const void* find_extension(void* self, const char* name) {
    for (const auto& [extension_name, table] : from_self(self).extensions_) {
      if (extension_name == name) return table;
    }
    return nullptr;
  }

 protected:
  template <class Table>
  void add_extension(const char* name, const Table& table) {
    extensions_.emplace_back(name, arena.store(table));
  }

  [[gnu::cold]] void add_gauges_extension(const std::vector<std::string>& names) {
    if (names.empty()) return;
    const auto read = [](void* runs, std::int64_t lane, double* values, rlhost_error* error) {
      return translate_exceptions(error, [&] { Runs::from_self(runs).read_gauges(lane, values); });
    };
    add_extension(RLHOST_GAUGES_EXTENSION, rlhost_gauges_extension{sizeof(rlhost_gauges_extension),
                                                                   arena.store_list(names), read});
  }

  Arena arena;

 private:
  std::vector<std::pair<std::string_view, const void*>> extensions_;
};

}  // namespace rlhost::detail
