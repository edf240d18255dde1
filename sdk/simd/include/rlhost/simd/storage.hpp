// The memory of a class that is written across lanes. The class holds non-owning handles, and
// Storage owns the data, so that it can swap and copy lanes for the host.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <span>
#include <stdexcept>
#include <vector>

#include <rlhost/detail/aligned.hpp>
#include <rlhost/error.hpp>
#include <rlhost/math.hpp>

namespace rlhost::simd {

/// In a vector kernel the optimiser would otherwise vectorise or share the lanes' address
/// arithmetic, and run out of registers.
template <class Group, class T>
RLHOST_INLINE T hide_from_optimiser(T value) {
  if constexpr (Group::width > 1) asm("" : "+r"(value));
  return value;
}

/// Both operands must be below 2^32.
template <class Index>
RLHOST_INLINE Index multiply_index(const Index& index, std::int64_t factor) {
  if constexpr (std::is_integral_v<Index>) {
    return index * factor;
  } else {
    return as_index(multiply_low(as_word(index), as_word(Index(factor))));
  }
}

/// `size` numbers for each lane, interleaved across the lanes. It is fastest where every lane reads
/// the same row on every step, as with a bandit's arms.
struct Array {
  /// Each tile of this many lanes is contiguous, so that an element's offset is computed by a
  /// shift.
  static constexpr std::uint64_t tile = 8;

  double* data = nullptr;
  int size = 0;

  [[nodiscard]] double& at(std::uint64_t lane, std::int64_t i) const {
    return data[lane / tile * tile * size + lane % tile + i * tile];
  }

  /// Element i of each lane of a group.
  template <class Group>
  [[nodiscard]] RLHOST_INLINE Group::Real get(const Group& group, int i) const {
    return Group::load_at(&at(group.first, i));
  }
  template <class Group>
  RLHOST_INLINE void set(const Group& group, int i, const Group::Real& value) const {
    Group::store_at(&at(group.first, i), value);
  }

  template <class Group>
  struct Cell {
    double* base;
    std::array<std::int64_t, Group::width> offsets;

    [[nodiscard]] RLHOST_INLINE Group::Real get() const {
      return Group::load_from(get_addresses().data(), 0);
    }
    RLHOST_INLINE void set(const Group::Real& value) const {
      Group::store_to(get_addresses().data(), value);
    }

    /// The addresses are recomputed for each use, because there are too few registers to keep them.
    [[nodiscard]] RLHOST_INLINE std::array<double*, Group::width> get_addresses() const {
      double* opaque_base = base;
      if constexpr (Group::width > 1) asm volatile("" : "+r"(opaque_base));
      std::array<double*, Group::width> pointers;
#pragma GCC unroll 8
      for (int i = 0; i < Group::width; ++i) pointers[i] = opaque_base + offsets[i] + i;
      return pointers;
    }
  };
  /// Each lane's own element, given a column of indices such as the batch's actions.
  template <class Group>
  [[nodiscard]] RLHOST_INLINE Cell<Group> cell(const Group& group,
                                               const std::int64_t* indices) const {
    const std::int64_t* const group_indices = hide_from_optimiser<Group>(indices + group.first);
    Cell<Group> result{&at(group.first, 0), {}};
#pragma GCC unroll 8
    for (int i = 0; i < Group::width; ++i)
      result.offsets[i] = hide_from_optimiser<Group>(group_indices[i] * tile);
    return result;
  }

  template <class Group>
  struct Row {
    using Real = Group::Real;
    using Index = Group::Index;
    static constexpr bool predictable = Group::lone;
    static constexpr bool cheap_to_iterate = Group::width > 1;
    const double* first;
    int size;

    template <class Visit>
    RLHOST_INLINE void each(Visit&& visit) const {
#pragma GCC unroll 2
      for (int i = 0; i < size; ++i) visit(i, Group::load_at(first + i * tile));
    }
  };
  template <class Group>
  [[nodiscard]] RLHOST_INLINE Row<Group> row(const Group& group) const {
    return {&at(group.first, 0), size};
  }

  void copy_lane(std::int64_t lane, std::span<double> out) const {
    for (std::int64_t i = 0; i < std::ssize(out); ++i) out[i] = at(lane, i);
  }
  void set_lane(std::int64_t lane, std::span<const double> values) const {
    for (int i = 0; i < size; ++i) at(lane, i) = values[i];
  }
};

/// A matrix for each lane, stored lane by lane. It is fastest where lanes are in different rows, as
/// with action values.
struct Table {
  double* data = nullptr;
  const std::int64_t* origin = nullptr;  ///< The offset of each lane's matrix.
  int columns = 0;

  template <class Group>
  struct Cell {
    double* base;
    Group::Index offset;

    [[nodiscard]] RLHOST_INLINE Group::Real get() const { return Group::gather(base, offset); }
    RLHOST_INLINE void set(const Group::Real& value) const { Group::scatter(base, offset, value); }
  };
  template <class Group>
  [[nodiscard]] RLHOST_INLINE Cell<Group> cell(const Group& group, const Group::Index& row,
                                               const Group::Index& column) const {
    return {data, multiply_index(row, columns) + column + group.load(origin)};
  }

  /// Loads each lane's row two numbers at a time, and transposes them.
  template <class Group>
  struct Row {
    using Real = Group::Real;
    using Index = Group::Index;
    static constexpr bool predictable = Group::lone;
    const double* data;
    const std::int64_t* origins;
    const std::int64_t* rows;
    int size;

    /// The row addresses stay in scalar registers, so that the loads can start long before the
    /// vector arithmetic.
    [[nodiscard]] RLHOST_INLINE std::array<const double*, Group::width> get_row_addresses() const {
      std::array<const double*, Group::width> pointers;
#pragma GCC unroll 8
      for (int i = 0; i < Group::width; ++i)
        pointers[i] = data + hide_from_optimiser<Group>(origins[i] + rows[i] * size);
      return pointers;
    }

    template <class Visit>
    RLHOST_INLINE void each(Visit&& visit) const {
      const auto addresses = get_row_addresses();
      int i = 0;
      for (; i + 1 < size; i += 2) {
        const auto pair = Group::load_two_from(addresses.data(), i);
        visit(i, pair.first);
        visit(i + 1, pair.second);
      }
      if (i < size) visit(i, Group::load_from(addresses.data(), i));
    }

    /// Each lane's own element of its row.
    [[nodiscard]] RLHOST_INLINE Real at(const Index& column) const {
      return Group::gather(
          data, Group::load_at(origins) + multiply_index(Group::load_at(rows), size) + column);
    }
  };

  /// A row of four values, which are loaded once.
  template <class Group>
  struct ShortRow {
    using Real = Group::Real;
    using Index = Group::Index;
    static constexpr int size = 4;
    /// Without mask registers, breaking ties costs no more than detecting them.
    static constexpr bool always_draws = Group::width < 8;
    Group::Four values;

    template <class Visit>
    RLHOST_INLINE void each(Visit&& visit) const {
      visit(0, values.low.first);
      visit(1, values.low.second);
      visit(2, values.high.first);
      visit(3, values.high.second);
    }
    [[nodiscard]] RLHOST_INLINE Real at(const Index& column) const {
      const auto odd = has(column, 1);
      return select(column > 1, select(odd, values.high.second, values.high.first),
                    select(odd, values.low.second, values.low.first));
    }
  };

  /// The row of each lane's current state, in a table with a column for each action.
  template <class L>
  [[nodiscard]] RLHOST_INLINE auto row(const L& lanes) const {
    const Row<L> row_view{data, hide_from_optimiser<L>(origin + lanes.first),
                          hide_from_optimiser<L>(lanes.batch.state + lanes.first),
                          L::fixed_actions > 0 ? L::fixed_actions : columns};
    if constexpr (L::fixed_actions == 4 && L::width > 1) {
      return ShortRow<L>{L::load_four_from(row_view.get_row_addresses().data(), 0)};
    } else {
      return row_view;
    }
  }

  [[nodiscard]] std::span<double> row_of(std::int64_t lane, std::int64_t row) const {
    return {data + origin[lane] + row * columns, static_cast<std::size_t>(columns)};
  }
};

class Storage {
 public:
  explicit Storage(std::int64_t lanes) : lanes_(lanes) {}

  [[nodiscard]] std::int64_t lanes() const { return lanes_; }

  /// One number of 8 bytes for each lane.
  template <class T>
  [[gnu::noinline]] T* column(T initial = {}) {
    static_assert(sizeof(T) == 8);
    T* data = allocate(lanes_, initial);
    columns_.push_back(data);
    return data;
  }

  [[gnu::noinline]] Array array(int size, double initial = 0) {
    constexpr auto tile = static_cast<std::int64_t>(Array::tile);
    return arrays_.emplace_back(
        Array{allocate((lanes_ + tile - 1) / tile * tile * size, initial), size});
  }

  [[gnu::noinline]] Table table(std::int64_t rows, int columns, double initial = 0) {
    if (rows > UINT32_MAX)
      throw std::length_error(text("Storage::table: `rows` must be below 2^32, not ", rows));
    // The stride is an odd number of cache lines, so that the same row of different lanes maps to
    // different cache sets.
    const std::int64_t stride = (((rows * columns + 7) / 8) | 1) * 8;
    double* data = allocate(stride * lanes_, initial);
    auto* origin = allocate<std::int64_t>(lanes_, 0);
    for (std::int64_t lane = 0; lane < lanes_; ++lane) origin[lane] = lane * stride;
    tables_.push_back({data, origin, stride});
    return {data, origin, columns};
  }

  void swap(std::int64_t a, std::int64_t b) noexcept {
    for (void* column : columns_) {
      std::swap_ranges(get_element(column, a), get_element(column, a + 1), get_element(column, b));
    }
    for (const Array& array : arrays_) {
      for (int i = 0; i < array.size; ++i) std::swap(array.at(a, i), array.at(b, i));
    }
    for (const TableAllocation& table : tables_) std::swap(table.origin[a], table.origin[b]);
  }

  /// The source must have been allocated in the same way.
  void copy(std::int64_t target_lane, const Storage& source, std::int64_t source_lane) {
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      std::memmove(get_element(columns_[i], target_lane),
                   get_element(source.columns_[i], source_lane), 8);
    }
    for (std::size_t i = 0; i < arrays_.size(); ++i) {
      for (int j = 0; j < arrays_[i].size; ++j)
        arrays_[i].at(target_lane, j) = source.arrays_[i].at(source_lane, j);
    }
    for (std::size_t i = 0; i < tables_.size(); ++i) {
      const TableAllocation& original = source.tables_[i];
      std::memmove(tables_[i].data + tables_[i].origin[target_lane],
                   original.data + original.origin[source_lane], original.stride * sizeof(double));
    }
  }

 private:
  struct TableAllocation {
    double* data;
    std::int64_t* origin;
    std::int64_t stride;
  };

  static std::byte* get_element(void* column, std::int64_t lane) {
    return static_cast<std::byte*>(column) + 8 * lane;
  }

  template <class T>
  T* allocate(std::int64_t count, T initial) {
    return blocks_.emplace_back(count, initial).template data<T>();
  }

  std::int64_t lanes_;
  std::vector<detail::AlignedArray> blocks_;
  std::vector<void*> columns_;
  std::vector<Array> arrays_;
  std::vector<TableAllocation> tables_;
};

}  // namespace rlhost::simd
