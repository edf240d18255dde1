// Tile coding (Sutton and Barto, section 9.5.4), without hashing. One tiling is state aggregation.
//
// Of T tilings, the t-th is displaced along the d-th input by t × k(d) / T tiles, where k(d) is the
// d-th number that shares no factor with T: 1, 3, 5 and so on for a power of two.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

#include "inputs.hpp"

namespace common {

/// The default, for which loops are compiled with a fixed length.
inline constexpr int usual_tilings = 8;

class TileCoding {
 public:
  explicit TileCoding(int tilings = 1) : tilings_(tilings) {}

  /// Adds an input whose range is cut into equal tiles.
  void cut_into(const Input& input, int tiles) { add(input, tiles, tiles); }

  /// Adds an input with tiles of a width in its own units.
  void cut_every(const Input& input, double width) {
    if (!input.bounded()) {
      throw rlhost::Invalid("features",
                            rlhost::text("`widths` needs `bounds` for '", input.name, "'"));
    }
    const double span = (input.high - input.low) / width;
    add(input, span, std::floor(span + rounding) + 1);
  }

  [[nodiscard]] int tilings() const { return tilings_; }
  /// The tiles of all tilings. It may be too large for an integer.
  [[nodiscard]] double size() const { return tiles_ * tilings_; }

  /// Writes the tile of each tiling that holds the observation.
  void find(const rlhost::Observation& observation, std::int32_t* tiles) const {
    find(observation, tilings_, tiles);
  }

  /// The same, if there are the usual number of tilings.
  RLHOST_INLINE void find_usual(const rlhost::Observation& observation, std::int32_t* tiles) const {
    std::array<std::int32_t, usual_tilings> found;  // In registers, as nothing can alias it.
    find(observation, usual_tilings, found.data());
    std::copy(found.begin(), found.end(), tiles);
  }

 private:
  /// Keeps an integer that lies on a border in the tile that it opens.
  static constexpr double rounding = 1e-7;

  /// A step is 1 / T of a tile.
  struct Axis {
    Input input;
    double steps, last_step, stride;
    std::vector<std::int32_t> border;  ///< The step of a tile at which each tiling's next begins.
  };

  /// Tilings are interleaved, so that the tiles of one observation lie close together.
  RLHOST_INLINE void find(const rlhost::Observation& observation, std::uint32_t tilings,
                          std::int32_t* tiles) const {
    std::iota(tiles, tiles + tilings, 0);
    for (const Axis& axis : axes_) {
      const auto step = static_cast<std::uint32_t>(
          std::min(axis.input.scaled(observation) * axis.steps + rounding, axis.last_step));
      const auto stride = static_cast<std::int32_t>(axis.stride);
      const auto whole = static_cast<std::int32_t>(step / tilings) * stride;
      const auto part = static_cast<std::int32_t>(step % tilings);
      const std::int32_t* border = axis.border.data();
#pragma GCC unroll 1  // Or it is unrolled before it can be vectorised.
      for (std::uint32_t t = 0; t < tilings; ++t)
        tiles[t] += whole + (stride & -static_cast<std::int32_t>(part >= border[t]));
    }
  }

  void add(const Input& input, double span, double tiles) {
    ++displacement_;
    while (std::gcd(displacement_, tilings_) != 1) ++displacement_;
    Axis axis{input, span * tilings_, tiles * tilings_ - 1, size(), {}};
    for (std::int64_t t = 0; t < tilings_; ++t) {
      axis.border.push_back(static_cast<std::int32_t>(tilings_ - t * displacement_ % tilings_));
    }
    axes_.push_back(std::move(axis));
    tiles_ *= tilings_ > 1 ? tiles + 1 : tiles;  // A displaced tiling overhangs by a tile.
  }

  int tilings_;
  int displacement_ = 0;
  double tiles_ = 1;  ///< In one tiling.
  std::vector<Axis> axes_;
};

}  // namespace common
