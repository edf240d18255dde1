// Orders of a graph's nodes in which Gaussian elimination fills in few entries.
#pragma once

#include "components.hpp"

namespace planners {

/// The nodes, in the order in which they are visited or eliminated.
using Order = std::vector<State>;

inline std::vector<State> invert_order(const Order& order) {
  std::vector<State> position(order.size());
  for (State i = 0; i < std::ssize(order); ++i) position[order[i]] = i;
  return position;
}

/// The undirected graph of the edges that `for_each_edge(add)` passes to add(from, to). It has no
/// self-loops, and may repeat an edge.
template <class ForEachEdge>
Graph build_undirected_graph(Index node_count, const ForEachEdge& for_each_edge) {
  return Graph::collect(node_count, [&](const auto& add) {
    for_each_edge([&](State from, State to) {
      if (from == to) return;
      add(from, to);
      add(to, from);
    });
  });
}

/// A breadth-first order from a peripheral node (Cuthill and McKee, 1969). A hub, such as the state
/// that a replacement resets to, would make all nodes neighbours, so hubs are set aside as the
/// last.
struct LevelOrder {
  Order nodes;
  Index hub_count = 0;

  explicit LevelOrder(const Graph& graph) {
    const Index max_degree = 32 + 16 * std::ssize(graph.items) / std::max<Index>(graph.size(), 1);
    constexpr std::uint8_t done = 2;
    Mask pass_count(graph.size(), 0);
    Order hubs;
    for (State node = 0; node < graph.size(); ++node) {
      if (std::ssize(graph[node]) <= max_degree) continue;
      pass_count[node] = done;
      hubs.push_back(node);
    }
    nodes.reserve(graph.size());
    for (State node = 0; node < graph.size(); ++node) {
      const std::size_t begin = nodes.size();
      // The first pass finds a peripheral node of this connected component.
      for (State root = node; pass_count[node] < done; root = nodes.back()) {
        nodes.resize(begin);
        nodes.push_back(root);
        const std::uint8_t pass = ++pass_count[root];
        for (std::size_t i = begin; i < nodes.size(); ++i) {
          for (const State neighbour : graph[nodes[i]]) {
            if (pass_count[neighbour] >= pass) continue;
            pass_count[neighbour] = pass;
            nodes.push_back(neighbour);
          }
        }
      }
    }
    hub_count = std::ssize(hubs);
    nodes.insert(nodes.end(), hubs.begin(), hubs.end());
  }

  void reverse() { std::reverse(nodes.begin(), nodes.end() - hub_count); }
};

/// The approximate minimum degree order of an undirected graph (Amestoy, Davis and Duff, 1996).
Order order_by_minimum_degree(const Graph& graph);

/// Upper bounds on the cost of an elimination.
struct Fill {
  double entry_count = 0;  ///< On each side of the diagonal.
  double work = 0;
};

/// Counts the fill along the elimination tree (Liu, 1990), and stops once it exceeds `limit`.
inline Fill count_fill(const Graph& graph, const Order& order, const Fill& limit) {
  const std::vector<State> position = invert_order(order);
  std::vector<State> parent(graph.size(), -1);
  std::vector<State> last_row(graph.size(), -1);
  std::vector<State> column_length(graph.size(), 0);
  Fill fill;
  for (State row = 0; row < graph.size(); ++row) {
    for (const State neighbour : graph[order[row]]) {
      for (State column = position[neighbour]; column < row && last_row[column] != row;
           column = parent[column]) {
        last_row[column] = row;
        if (parent[column] < 0) parent[column] = row;
        fill.entry_count += 1;
        fill.work += 2 * ++column_length[column];
      }
    }
    if (fill.entry_count > limit.entry_count || fill.work > limit.work) break;
  }
  return fill;
}

}  // namespace planners
