// The argument of a class that is written across lanes: a group of the batch's lanes, and their
// random streams.
#pragma once

#include <bit>
#include <cstdint>
#include <span>

#include <rlhost/abi.h>
#include <rlhost/greedy.hpp>
#include <rlhost/random.hpp>
#include <rlhost/schedule.hpp>
#include <rlhost/simd/storage.hpp>
#include <rlhost/task.hpp>

namespace rlhost::simd {

/// Each lane's Random, stored as a structure of arrays.
struct Streams {
  std::uint64_t* a;
  std::uint64_t* b;

  Streams(Storage& storage, std::span<const std::uint64_t> seeds)
      : a(storage.column<std::uint64_t>()), b(storage.column<std::uint64_t>()) {
    for (std::size_t lane = 0; lane < seeds.size(); ++lane) set(lane, Random::seeded(seeds[lane]));
  }
  [[nodiscard]] Random get(std::size_t lane) const { return {a[lane], b[lane]}; }
  void set(std::size_t lane, Random random) const {
    a[lane] = random.a;
    b[lane] = random.b;
  }

  /// Finishes the normal draws of the lanes whose bit is set.
  [[gnu::noinline]] void finish_normals(std::int64_t first, std::uint64_t lanes,
                                        const std::int64_t* layers, double* points) const {
    for (; lanes != 0; lanes &= lanes - 1) {
      const int i = std::countr_zero(lanes);
      Random random = get(first + i);
      points[i] = random.normal_at_edge(layers[i], points[i]);
      set(first + i, random);
    }
  }
};

/// The properties of the action set that a kernel knows at compile time. Testing them at run time
/// would cost as much as an update, and gridworlds usually have four actions.
enum class Actions { four, any, masked };

/// A lane's results must not depend on the other lanes, so never draw a random number under `any`.
template <class Group, Actions Kind = Actions::any>
struct Lanes : Group {
  static constexpr int fixed_actions = Kind == Actions::four ? 4 : 0;
  using Real = Group::Real;
  using Index = Group::Index;
  using Word = Group::Word;
  using Mask = Group::Mask;

  const rlhost_batch& batch;
  const Streams& streams;
  int legal_words;

  [[nodiscard]] RLHOST_INLINE Index state() const { return this->load(batch.state); }
  [[nodiscard]] RLHOST_INLINE Index action() const { return this->load(batch.action); }
  [[nodiscard]] RLHOST_INLINE Real reward() const { return this->load(batch.reward); }
  [[nodiscard]] RLHOST_INLINE Mask terminated() const { return has_status(RLHOST_TERMINATED); }
  [[nodiscard]] RLHOST_INLINE Mask ended() const {
    return has_status(RLHOST_TERMINATED | RLHOST_TRUNCATED);
  }

  struct LegalActions {
    const Lanes& lanes;

    [[nodiscard]] static constexpr bool all() { return Kind != Actions::masked; }
    RLHOST_INLINE Mask operator()(int action) const {
      const std::uint64_t* masks = lanes.batch.legal;
      const Word word =
          lanes.legal_words == 1
              ? lanes.load(masks)
              : Group::gather(masks, multiply_index(lanes.lane(), lanes.legal_words) + action / 64);
      return !(as_index(word & (std::uint64_t{1} << (action % 64))) == Index(0));
    }
  };
  [[nodiscard]] RLHOST_INLINE LegalActions legal() const { return {*this}; }

  /// Returns the action column of the whole batch, for use with Array::cell.
  [[nodiscard]] RLHOST_INLINE const std::int64_t* actions() const { return batch.action; }

  // Only environments call these setters.
  RLHOST_INLINE void set_state(const Index& state) const { this->store(batch.state, state); }
  RLHOST_INLINE void set_reward(const Real& reward) const { this->store(batch.reward, reward); }
  RLHOST_INLINE void set_metric(int metric, const Real& value) const {
    this->store(batch.metrics[metric], value);
  }
  RLHOST_INLINE void terminate(const Mask& mask) const {
    this->store(batch.status, select(mask, Index(std::int64_t{RLHOST_TERMINATED}), Index(0)));
  }

  // These produce the same sequence as the corresponding members of Random.
  [[nodiscard]] RLHOST_INLINE Word random_bits() const {
    Word a = this->load(streams.a);
    Word b = this->load(streams.b);
    const Word drawn = detail::xoroshiro(a, b);
    this->store(streams.a, a);
    this->store(streams.b, b);
    return drawn;
  }
  [[nodiscard]] RLHOST_INLINE Real uniform() const { return uniform_from(random_bits()); }
  [[nodiscard]] RLHOST_INLINE Real normal() const {
    const Word word = random_bits();
    const typename Group::template Split<std::int64_t> layers(
        as_index(word & (detail::Ziggurat::layers - 1)));
    std::array<const double*, Group::width> edges;
#pragma GCC unroll 8
    for (int i = 0; i < Group::width; ++i)
      edges[i] = &detail::ziggurat.width[hide_from_optimiser<Group>(layers.lanes[i])];
    const auto widths = Group::load_two_from(edges.data(), 0);
    const Real x = detail::ziggurat_point(word, widths.first);
    const Mask at_edge = !(abs(x) < widths.second);
    if (!any(at_edge)) [[likely]]
      return x;
    typename Group::template Split<double> points(x);
    streams.finish_normals(this->first, Group::bits(at_edge), layers.lanes.data(),
                           points.lanes.data());
    return Group::load_at(points.lanes.data());
  }

 private:
  [[nodiscard]] RLHOST_INLINE Mask has_status(std::int64_t flags) const {
    return has(this->load(batch.status), flags);
  }
};

/// Rate (schedule.hpp) across lanes. Visits are counted per row and column of a table.
class LaneRate {
 public:
  LaneRate() = default;
  LaneRate(const Schedule& schedule, Storage& storage, std::int64_t rows = 1, int columns = 1)
      : schedule_(schedule) {
    if (schedule.by_visit()) {
      visits_ = storage.table(rows, columns, 1);
    } else if (!schedule.constant()) {
      counts_ = storage.column(1.0);
    }
  }

  template <class L>
  RLHOST_INLINE L::Real operator()(const L& lanes, const L::Index& row = 0,
                                   const L::Index& column = 0) const {
    if (schedule_.constant()) [[likely]]
      return schedule_.initial;
    return schedule_(counts_ != nullptr ? lanes.load(counts_)
                                        : visits_.cell(lanes, row, column).get());
  }

  /// Counts one update.
  template <class L>
  RLHOST_INLINE void count(const L& lanes, const L::Index& row = 0,
                           const L::Index& column = 0) const {
    if (schedule_.constant()) [[likely]]
      return;
    if (counts_ == nullptr) {
      const auto n = visits_.cell(lanes, row, column);
      n.set(n.get() + 1.0);
    } else if (schedule_.per == Schedule::Per::update) {
      lanes.store(counts_, lanes.load(counts_) + 1.0);
    } else {
      lanes.store(counts_, lanes.load(counts_) + select(lanes.ended(), 1.0, 0.0));
    }
  }

 private:
  Schedule schedule_;
  double* counts_ = nullptr;
  Table visits_;
};

}  // namespace rlhost::simd
