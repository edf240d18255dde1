// Directed graphs, and their strongly connected components (Tarjan, 1972).
#pragma once

#include <numeric>

#include "../core/types.hpp"

namespace planners {

/// A list of items for each of 0..size().
template <class Item>
struct Lists {
  std::vector<Index> first{0};
  std::vector<Item> items;

  [[nodiscard]] Index size() const { return std::ssize(first) - 1; }
  [[nodiscard]] std::span<const Item> operator[](Index i) const {
    return {items.data() + first[i], items.data() + first[i + 1]};
  }
  /// Ends the list that has been growing at the back of `items`.
  void end_list() { first.push_back(std::ssize(items)); }
  void append(std::span<const Item> list) {
    items.insert(items.end(), list.begin(), list.end());
    end_list();
  }

  /// Sorts what `for_each_item(add)` passes to add(list, item) into `count` lists. It is called
  /// twice.
  template <class ForEachItem>
  static Lists collect(Index count, const ForEachItem& for_each_item) {
    Lists lists;
    lists.first.assign(count + 2, 0);
    for_each_item([&](Index list, Item /*item*/) { ++lists.first[list + 2]; });
    std::partial_sum(lists.first.begin(), lists.first.end(), lists.first.begin());
    lists.items.resize(lists.first.back());
    for_each_item([&](Index list, Item item) { lists.items[lists.first[list + 1]++] = item; });
    lists.first.pop_back();
    return lists;
  }
};

using Graph = Lists<State>;

/// Edges lead only within a component or to an earlier one.
struct Components {
  Lists<State> members;
  std::vector<State> index_of;  ///< [node] its component.

  explicit Components(const Graph& graph) : index_of(graph.size(), unvisited) {
    struct Visit {
      State node, low;
      Index edge;
    };
    const auto count = static_cast<State>(graph.size());
    members.first.reserve(count + 1);
    members.items.reserve(count);
    std::vector<Visit> path;
    std::vector<State> open;
    path.reserve(count);
    open.reserve(count);
    // Until its component is known, a node's entry is its index in `open`, less `count`.
    const auto enter = [&](State node) {
      index_of[node] = static_cast<State>(open.size()) - count;
      path.push_back({node, index_of[node], graph.first[node]});
      open.push_back(node);
    };
    for (State root = 0; root < count; ++root) {
      if (index_of[root] == unvisited) enter(root);
      while (!path.empty()) {
        Visit& visit = path.back();
        if (visit.edge < graph.first[visit.node + 1]) {
          const State target = graph.items[visit.edge++];
          if (index_of[target] == unvisited) {
            enter(target);
          } else {
            visit.low = std::min(visit.low, index_of[target]);
          }
          continue;
        }
        const State low = visit.low;
        const bool is_root = low == index_of[visit.node];
        path.pop_back();
        if (is_root) {
          pop_component(open, low + count);
        } else {
          path.back().low = std::min(path.back().low, low);
        }
      }
    }
  }

  [[nodiscard]] Index size() const { return members.size(); }

  /// The components whose members satisfy a predicate.
  template <class Predicate>
  [[nodiscard]] Lists<State> select(const Predicate& predicate) const {
    Lists<State> selected;
    for (Index k = 0; k < size(); ++k) {
      if (predicate(members[k])) selected.append(members[k]);
    }
    return selected;
  }

 private:
  static constexpr State unvisited = std::numeric_limits<State>::min();

  void pop_component(std::vector<State>& open, Index from) {
    for (; std::ssize(open) > from; open.pop_back()) {
      index_of[open.back()] = static_cast<State>(members.size());
      members.items.push_back(open.back());
    }
    members.end_list();
  }
};

}  // namespace planners
