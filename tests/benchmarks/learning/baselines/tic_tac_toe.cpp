// UCT as X at tic-tac-toe against a random opponent, with c = 1 times the range of returns.
// Usage: baseline_tic_tac_toe SIMULATIONS RUNS EPISODES
#include <string>

#include "common.hpp"

namespace {

constexpr unsigned all_squares = 511;

/// By a set of squares.
struct Squares {
  bool has_line = false;
  std::uint8_t count = 0;
  std::array<std::uint8_t, 9> list{};
};

constexpr auto squares = [] {
  std::array<Squares, all_squares + 1> table{};
  for (unsigned set = 0; set <= all_squares; ++set) {
    for (const unsigned line : {0007, 0070, 0700, 0111, 0222, 0444, 0421, 0124})
      table[set].has_line |= (set & line) == line;
    for (std::uint8_t i = 0; i < 9; ++i) {
      if (((set >> i) & 1) != 0) table[set].list[table[set].count++] = i;
    }
  }
  return table;
}();

struct Game {
  unsigned x = 0, o = 0;
  int reply = 0, result = 0;

  [[nodiscard]] const Squares& vacant() const { return squares[all_squares ^ x ^ o]; }
  int any_square(baseline::Generator& random) const {
    return vacant().list[random.below(vacant().count)];
  }
  /// X's move and O's reply. Returns whether the game goes on.
  bool play(int square, baseline::Generator& random) {
    x |= 1U << square;
    result = squares[x].has_line ? 1 : 0;
    if (result != 0 || (x | o) == all_squares) return false;
    reply = any_square(random);
    o |= 1U << reply;
    result = squares[o].has_line ? -1 : 0;
    return result == 0;
  }
};

class Search {
 public:
  explicit Search(int simulations)
      : simulations_(simulations), root_log_(simulations + 1), inverse_root_(simulations + 1) {
    for (int n = 1; n <= simulations; ++n) {
      root_log_[n] = std::sqrt(std::log(n));
      inverse_root_[n] = 1 / std::sqrt(n);
    }
    nodes_.reserve(simulations + 1);
    edges_.reserve(9 * nodes_.capacity());
  }

  int choose(const Game& game, baseline::Generator& random) {
    nodes_.assign(1, {});
    edges_.clear();
    int low = 1;
    int high = -1;
    for (int i = 0; i < simulations_; ++i) {
      const int result = simulate(game, std::max(high - low, 1), random);
      low = std::min(low, result);
      high = std::max(high, result);
    }
    return std::max_element(edges_.begin(), edges_.begin() + game.vacant().count,
                            [](const Edge& a, const Edge& b) {
                              return std::pair(a.visits, a.mean) < std::pair(b.visits, b.mean);
                            })
        ->square;
  }

 private:
  struct Edge {
    double mean = 0, uncertainty = 0;
    int visits = 0, square = 0;
    std::array<std::uint16_t, 9> children{};  ///< By the reply.
  };
  struct Node {
    int visits = 0;
    Edge* edges = nullptr;
  };

  int simulate(Game game, double bonus, baseline::Generator& random) {
    std::array<Edge*, 5> path{};
    int depth = 0;
    for (Node* node = nodes_.data();;) {
      Edge& edge = select(*node, game.vacant(), bonus, random);
      path[depth++] = &edge;
      if (!game.play(edge.square, random)) break;
      std::uint16_t& child = edge.children[game.reply];
      if (child == 0) {
        child = static_cast<std::uint16_t>(nodes_.size());
        nodes_.emplace_back();
        while (game.play(game.any_square(random), random)) {
        }
        break;
      }
      node = &nodes_[child];
    }
    while (depth > 0) {
      Edge& edge = *path[--depth];
      edge.mean += (game.result - edge.mean) / ++edge.visits;
      edge.uncertainty = inverse_root_[edge.visits];
    }
    return game.result;
  }

  Edge& select(Node& node, const Squares& vacant, double bonus, baseline::Generator& random) {
    const int n = node.visits++;
    if (n == 0) {
      node.edges = edges_.data() + edges_.size();
      for (int i = 0; i < vacant.count; ++i) edges_.push_back({.square = vacant.list[i]});
    }
    Edge* const edges = node.edges;
    if (n < vacant.count) {
      std::swap(edges[n].square, edges[n + random.below(vacant.count - n)].square);
      return edges[n];
    }
    const double weight = bonus * root_log_[n];
    int chosen = 0;
    double highest = -1e9;
    for (int i = 0; i < vacant.count; ++i) {
      const double bound = edges[i].mean + weight * edges[i].uncertainty;
      chosen = bound > highest ? i : chosen;
      highest = std::max(highest, bound);
    }
    return edges[chosen];
  }

  int simulations_;
  std::vector<double> root_log_, inverse_root_;
  std::vector<Node> nodes_;
  std::vector<Edge> edges_;
};

}  // namespace

int main(int count, char** arguments) {
  if (count != 4) return 2;
  const int simulations = std::stoi(arguments[1]);
  if (simulations < 9 || simulations >= UINT16_MAX) return 2;
  const std::int64_t runs = std::stoll(arguments[2]);
  const std::int64_t episodes = std::stoll(arguments[3]);
  Search search(simulations);
  baseline::Curve returns(episodes);
  std::int64_t steps = 0;
  for (std::int64_t run = 0; run < runs; ++run) {
    baseline::Generator random(run);
    for (std::int64_t episode = 0; episode < episodes; ++episode) {
      Game game;
      for (++steps; game.play(search.choose(game, random), random);) ++steps;
      returns.add(episode / returns.width, game.result);
    }
  }
  baseline::finish({&returns}, runs, steps, returns.total() / static_cast<double>(runs * episodes));
}
