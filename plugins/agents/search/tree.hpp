// A search tree. A node is a history of actions and observations, with an edge for each legal
// action. An edge has a child for each observation that has followed it.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include <rlhost/random.hpp>
#include <rlhost/task.hpp>

namespace search {

struct Edge {
  double mean = 0;         ///< Q: of the returns that followed the action, to the player who moved.
  double uncertainty = 0;  ///< 1 / √visits
  std::int32_t visits = 0;
  std::int32_t action = 0;
};

struct Node {
  std::uint64_t key = 0;  ///< Of its observation and the edge that leads to it.
  std::int32_t visits = 0;
  std::int32_t first_edge = 0;
  std::int32_t edge_count = 0;  ///< 0 until an action is chosen in it, as most are never revisited.
};

/// References into it last until it is cleared.
class Tree {
 public:
  /// Makes room for a root and a node for each simulation.
  void prepare(rlhost::Task& task, std::int64_t simulations) {
    task.reserve(simulations + 1, (sizeof(Node) + task.actions() * sizeof(Edge)) / sizeof(double));
    most_nodes_ = simulations + 1;
    most_edges_ = most_nodes_ * task.actions();
    if (most_edges_ > INT32_MAX)
      throw rlhost::Invalid("simulations", "the tree could have more than 2^31 edges");
    words_ = task.legal_words();
    // So sparse that a search seldom meets another node, which would be mispredicted.
    slots_.resize(std::bit_ceil(4 * rlhost::as_word(most_nodes_)));
    shift_ = std::countl_zero(std::uint64_t{slots_.size() - 1});
    task.reserve(std::ssize(slots_) / 2);
  }

  /// Returns the root.
  Node& clear() {
    std::fill(slots_.begin(), slots_.end(), 0);
    nodes_.clear();
    edges_.clear();
    nodes_.reserve(most_nodes_);
    edges_.reserve(most_edges_);
    return nodes_.emplace_back();
  }

  RLHOST_INLINE void add_edges(Node& node, const rlhost::Legal& legal) {
    node.first_edge = static_cast<std::int32_t>(edges_.size());
    for_each_legal(legal, [&](int action) { edges_.push_back({.action = action}); });
    node.edge_count = static_cast<std::int32_t>(edges_.size()) - node.first_edge;
  }

  RLHOST_INLINE std::span<Edge> edges(const Node& node) {
    return {edges_.data() + node.first_edge, static_cast<std::size_t>(node.edge_count)};
  }

  /// The node that an observation leads to. If there is none, it adds one and returns null.
  RLHOST_INLINE Node* child(const Edge& edge, const rlhost::Observation& seen) {
    const std::uint64_t key = key_of(edge, seen);
    std::size_t slot = key >> shift_;
    for (; slots_[slot] != 0; slot = (slot + 1) & (slots_.size() - 1)) {
      if (nodes_[slots_[slot]].key == key) return &nodes_[slots_[slot]];
    }
    slots_[slot] = static_cast<std::int32_t>(nodes_.size());
    nodes_.push_back({.key = key});
    return nullptr;
  }

 private:
  template <class Visit>
  RLHOST_INLINE void for_each_legal(const rlhost::Legal& legal, Visit visit) const {
    for (int action = 0; legal.all() && action < legal.actions; ++action) visit(action);
    for (int w = 0; w < words_; ++w) {
      for (std::uint64_t bits = legal.mask[w]; bits != 0; bits &= bits - 1)
        visit(64 * w + std::countr_zero(bits));
    }
  }

  /// A hash, which two of a million nodes share about once in 10^7 searches.
  [[nodiscard]] RLHOST_INLINE std::uint64_t key_of(const Edge& edge,
                                                   const rlhost::Observation& seen) const {
    constexpr std::uint64_t odd = 0x9e3779b97f4a7c15U;
    std::uint64_t key = rlhost::mix(&edge - edges_.data());
    key = (key + 2 * rlhost::as_word(seen.state) + seen.player) * odd;
    for (int w = 0; w < words_; ++w) key = (std::rotl(key, 32) + seen.legal.mask[w]) * odd;
    for (const double x : seen.vector) key = rlhost::mix(key + rlhost::bits_of(x));
    return key;
  }

  std::vector<Node> nodes_;
  std::vector<Edge> edges_;
  std::int64_t most_nodes_ = 0, most_edges_ = 0;
  std::vector<std::int32_t> slots_;  ///< A hash table of nodes. 0, the root, stands for none.
  int words_ = 0, shift_ = 0;
};

}  // namespace search
