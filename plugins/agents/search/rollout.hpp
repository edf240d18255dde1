// How a simulation goes on beyond the tree: uniformly, or by a given policy.
#pragma once

#include <array>
#include <cstdint>

#include <rlhost/agent.hpp>

#include "../common/fixed_policy.hpp"

namespace search {

/// The set bits of a byte.
struct SetBits {
  std::uint8_t count = 0;
  std::array<std::uint8_t, 8> places{};
};

inline constexpr auto set_bits = [] {
  std::array<SetBits, 256> table{};
  for (unsigned byte = 0; byte < table.size(); ++byte) {
    for (std::uint8_t place = 0; place < 8; ++place) {
      if (((byte >> place) & 1) != 0) table[byte].places[table[byte].count++] = place;
    }
  }
  return table;
}();

/// Goes by bytes, with no branch that depends on the mask, as one would be mispredicted.
RLHOST_INLINE int any_legal(const rlhost::Legal& legal, std::uint64_t random_bits) {
  if (legal.all()) return static_cast<int>(rlhost::index_from(random_bits, legal.actions));
  const auto byte = [&](unsigned i) -> const SetBits& {
    return set_bits[(legal.mask[i / 8] >> (i % 8 * 8)) & 255];
  };
  const unsigned bytes = (legal.actions + 7) / 8;
  std::int64_t count = 0;
  for (unsigned i = 0; i < bytes; ++i) count += byte(i).count;
  const std::int64_t wanted = rlhost::index_from(random_bits, count);
  unsigned found = 0;
  std::int64_t place = wanted;
  std::int64_t passed = 0;
  for (unsigned i = 0; i + 1 < bytes; ++i) {
    passed += byte(i).count;
    const std::int64_t beyond = (passed - 1 - wanted) >> 63;
    found -= static_cast<unsigned>(beyond);
    place -= beyond & byte(i).count;
  }
  return static_cast<int>(8 * found) + byte(found).places[place];
}

class RolloutPolicy {
 public:
  void declare(rlhost::Parameters& p) {
    p.add("policy", choice_, "The policy followed beyond the tree; by default uniform");
  }

  void prepare(const rlhost::Task& task) {
    is_given_ = static_cast<bool>(task.policy);
    if (!is_given_) return;
    if (task.policy.timed())
      throw rlhost::Invalid("policy", "a rollout policy cannot depend on the time in the episode");
    given_.prepare(task);
  }

  RLHOST_INLINE int act(const rlhost::Observation& observation, rlhost::Random& random) {
    if (is_given_) [[unlikely]]
      return given_.draw(observation, 0, random);
    return any_legal(observation.legal, random.bits());
  }

 private:
  rlhost::PolicyChoice choice_{""};
  bool is_given_ = false;
  common::FixedPolicy given_;
};

}  // namespace search
