// Serializes results for checkpoints and for other ranks. Numbers keep their exact bits, in the
// little-endian order of every supported processor.
#pragma once

#include <bit>
#include <cstring>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <vector>

#include "framework/rollout/block.hpp"

namespace rlhost::framework {

static_assert(std::endian::native == std::endian::little);

/// Such a type is copied byte for byte, so it must have no padding.
template <class T>
concept Trivial = std::is_trivially_copyable_v<T> && !std::is_pointer_v<T>;

/// A structured binding stops compiling when its struct changes. Then raise
/// result_format_version, and keep a reader for the earlier layout.
template <class T>
auto tie_members(T& value) {
  using Type = std::remove_const_t<T>;
  if constexpr (std::is_same_v<Type, BlockResult>) {
    auto& [first_run, runs, curves, statistics, snapshots, sums, summed, diverged, seconds] = value;
    return std::tie(first_run, runs, curves, statistics, snapshots, sums, summed, diverged,
                    seconds);
  } else if constexpr (std::is_same_v<Type, RunStatistic> || std::is_same_v<Type, Trajectory>) {
    auto& [a, b] = value;
    return std::tie(a, b);
  } else if constexpr (std::is_same_v<Type, Curve>) {
    auto& [name, x, points] = value;
    return std::tie(name, x, points);
  } else {
    static_assert(std::is_same_v<Type, Snapshot> || std::is_same_v<Type, StateTables> ||
                  std::is_same_v<Type, Failure>);
    auto& [a, b, c, d] = value;
    return std::tie(a, b, c, d);
  }
}

template <class T>
concept Resizable = requires(T list) { list.resize(0); };

template <class T>
void append_bytes(std::string& out, const T& value) {
  if constexpr (Trivial<T>) {
    out.append(reinterpret_cast<const char*>(&value), sizeof value);
  } else if constexpr (Resizable<T>) {
    append_bytes(out, std::uint64_t{value.size()});
    if constexpr (Trivial<typename T::value_type>) {
      if (value.empty()) return;
      out.append(reinterpret_cast<const char*>(value.data()), value.size() * sizeof value[0]);
    } else {
      for (const auto& item : value) append_bytes(out, item);
    }
  } else if constexpr (std::is_same_v<T, BlockOutcome>) {
    append_bytes(out, !value.has_value());
    value ? append_bytes(out, *value) : append_bytes(out, value.error());
  } else {
    std::apply([&](const auto&... member) { (append_bytes(out, member), ...); },
               tie_members(value));
  }
}

template <class... Values>
std::string serialize(const Values&... values) {
  std::string out;
  (append_bytes(out, values), ...);
  return out;
}

/// Throws std::length_error if the data is truncated.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : remaining_(bytes) {}

  [[nodiscard]] bool is_at_end() const { return remaining_.empty(); }

  template <class T>
  T read() {
    T value{};
    if constexpr (std::is_same_v<T, bool>) {
      value = read<char>() != 0;
    } else if constexpr (Trivial<T>) {
      copy_to(&value, sizeof value);
    } else if constexpr (Resizable<T>) {
      using Item = T::value_type;
      const auto count = read<std::uint64_t>();
      if constexpr (Trivial<Item>) {
        require_items(count, sizeof(Item));
        value.resize(count);
        if (count > 0) copy_to(value.data(), count * sizeof(Item));
      } else {
        while (value.size() < count) value.push_back(read<Item>());
      }
    } else if constexpr (std::is_same_v<T, BlockOutcome>) {
      if (read<bool>()) return std::unexpected(read<Failure>());
      value = read<BlockResult>();
    } else {
      std::apply([&]<class... Members>(Members&... member) { ((member = read<Members>()), ...); },
                 tie_members(value));
    }
    return value;
  }

 private:
  void require_items(std::uint64_t count, std::size_t item_size) const {
    if (count <= remaining_.size() / item_size) return;
    throw std::length_error(text("truncated data: expected ", count, " items of ", item_size,
                                 " bytes, but ", remaining_.size(), " bytes remain"));
  }
  void copy_to(void* destination, std::size_t size) {
    require_items(1, size);
    std::memcpy(destination, remaining_.data(), size);
    remaining_.remove_prefix(size);
  }

  std::string_view remaining_;
};

}  // namespace rlhost::framework
