// A random MDP of any size, which the plugin and its hand-written twin both compute from a hash.
// A pair has two equally likely successors, each with a reward of its own. An episode starts in
// state 0, and a step ends it by chance.
#pragma once

#include <cstdint>

namespace garnet {

inline constexpr double discount = 0.9;

struct Arrival {
  std::int64_t state;
  double reward;
};

inline Arrival arrive(std::int64_t pair, std::int64_t coin, std::int64_t states) {
  std::uint64_t hash = (2 * pair + coin + 1) * 0x9e3779b97f4a7c15U;
  hash = (hash ^ (hash >> 29)) * 0xbf58476d1ce4e5b9U;
  return {static_cast<std::int64_t>(((hash >> 32) * states) >> 32),
          static_cast<double>(static_cast<std::int64_t>((hash >> 16) & 0xffff)) * -0x1p-16};
}

}  // namespace garnet
