// Solves (I - γP) x = b for the chain of a policy, one strongly connected class at a time.
#pragma once

#include <memory>
#include <unordered_map>

#include "bicgstab.hpp"
#include "dense_elimination.hpp"
#include "multigrid.hpp"
#include "sparse_elimination.hpp"

namespace planners {

/// How a large class is solved. An iterative method that stalls hands over to the next.
enum class LinearMethod {
  automatic,  ///< Elimination if it fills in little, and otherwise multigrid.
  multigrid,
  bicgstab,
  elimination,           ///< BiCGSTAB if the factors exceed the memory or the work budget.
  required_elimination,  ///< The model is rejected if they do.
};

class Chain {
 public:
  static constexpr Index max_dense_size = 128;
  /// The work per row of a band elimination at which multigrid is about as quick to full precision.
  static constexpr double max_band_work = 8000;

  Chain(const Mdp& mdp, const Policy& policy, LinearMethod method = LinearMethod::automatic)
      : matrix(build_policy_matrix(mdp, policy)),
        classes(matrix.columns),
        work_(mdp.work),
        free_bytes_(mdp.get_free_bytes()),
        method_(method),
        is_closed_(classes.size()) {
    for (Index k = 0; k < classes.size(); ++k)
      is_closed_[k] = planners::is_closed(matrix, classes, k);
  }

  Matrix matrix;
  Components classes;

  [[nodiscard]] bool is_closed(Index k) const { return is_closed_[k] != 0; }
  [[nodiscard]] bool is_recurrent(Index s) const { return is_closed(classes.index_of[s]); }

  /// The method after any hand-overs, with which the chain of a similar policy should start.
  [[nodiscard]] LinearMethod get_method() const { return method_; }
  /// Whether any class so far has been solved by an iterative method.
  [[nodiscard]] bool is_iterative() const { return is_iterative_; }

  /// Replaces b by x, which is 0 in closed classes.
  void solve(Vector& b, double target) {
    work_->charge(matrix.get_product_work());
    for (Index k = 0; k < classes.size(); ++k) {
      if (!is_closed(k)) {
        solve_class(k, b, target);
        continue;
      }
      for (const State s : classes.members[k]) b[s] = 0;
    }
  }

  /// Replaces b by x in one class, given x in the classes that it leads to. A closed class is
  /// singular, so each of its rows is given a tiny deficit, which is returned.
  double solve_class(Index k, Vector& b, double target) {
    const auto members = classes.members[k];
    for (const State s : members) {
      for (Index i = matrix.begin(s); i < matrix.end(s); ++i) {
        const State column = matrix.get_column(i);
        if (classes.index_of[column] != k) b[s] += matrix.weights[i] * b[column];
      }
    }
    if (members.size() == 1) {
      b[members[0]] /= is_closed(k) ? direct_deficit : matrix.get_diagonal(members[0]);
      return direct_deficit;
    }
    Block& block = blocks_[k];
    if (block.solver == nullptr) order_breadth_first(k);
    do {
      if (block.solver == nullptr) block = make_block(k);
      block_vector_.clear();
      for (const State s : members) block_vector_.push_back(b[s]);
    } while (!block.solver->solve(block_vector_, target) && hand_over(block));
    for (std::size_t i = 0; i < members.size(); ++i) b[members[i]] = block_vector_[i];
    return block.added_deficit;
  }

 private:
  /// The deficits of a closed class. An iterative method needs a far better condition number.
  static constexpr double direct_deficit = 0x1p-60, iterative_deficit = 0x1p-36;

  struct Block {
    std::unique_ptr<LinearSolver> solver;
    LinearMethod method = LinearMethod::elimination;
    double added_deficit = direct_deficit;
  };

  /// Discards a block's stalled solver. Returns false if there is no other method to try.
  bool hand_over(Block& block) {
    if (block.method == LinearMethod::elimination) return false;
    const bool from_multigrid = block.method == LinearMethod::multigrid;
    work_->log_handover(from_multigrid ? "multigrid stalled; trying BiCGSTAB"
                                       : "BiCGSTAB stalled; trying sparse elimination");
    method_ =
        std::max(method_, from_multigrid ? LinearMethod::bicgstab : LinearMethod::elimination);
    block.solver = nullptr;
    return true;
  }

  Block make_block(Index k) {
    Matrix block = extract_block(k);
    const auto regularise = [&](double deficit) -> Matrix& {
      if (is_closed(k)) std::ranges::fill(block.deficit, deficit);
      return block;
    };
    if (block.size() <= max_dense_size) {
      work_->charge(block.size() * block.size() *
                    std::min(block.size(), block.get_product_work() / block.size()) / 4);
      return {std::make_unique<DenseElimination>(regularise(direct_deficit))};
    }
    if (std::optional<Order> order = find_order(block))
      return {std::make_unique<SparseElimination>(regularise(direct_deficit), *std::move(order),
                                                  *work_)};
    is_iterative_ = true;
    regularise(iterative_deficit);
    if (method_ <= LinearMethod::multigrid) {
      return {std::make_unique<Multigrid>(std::move(block), *work_), LinearMethod::multigrid,
              iterative_deficit};
    }
    return {std::make_unique<BiCgStab>(std::move(block), *work_), method_, iterative_deficit};
  }

  /// Empty if the block is to be solved by an iterative method.
  [[nodiscard]] std::optional<Order> find_order(const Matrix& block) const {
    switch (method_) {
      case LinearMethod::automatic:
        return find_elimination_order(block, free_bytes_, *work_, max_band_work);
      case LinearMethod::elimination:
        return find_elimination_order(block, free_bytes_, *work_);
      case LinearMethod::required_elimination:
        return require_elimination_order(block, free_bytes_, *work_);
      default:
        return std::nullopt;
    }
  }

  /// Neighbours come close together however the states are numbered, and mostly after their
  /// successors (Cuthill and McKee, reversed).
  void order_breadth_first(Index k) {
    State* queue = classes.members.items.data() + classes.members.first[k];
    const Index count = std::ssize(classes.members[k]);
    block_index_.resize(matrix.size(), -1);
    queue[0] = *std::min_element(queue, queue + count);
    block_index_[queue[0]] = 0;
    Index size = 1;
    for (Index i = 0; size < count; ++i) {
      for (const State next : matrix.columns[queue[i]]) {
        if (classes.index_of[next] == k && std::exchange(block_index_[next], 0) < 0)
          queue[size++] = next;
      }
    }
    std::reverse(queue, queue + count);
    for (State i = 0; i < count; ++i) block_index_[queue[i]] = i;
  }

  [[nodiscard]] Matrix extract_block(Index k) const {
    const auto members = classes.members[k];
    Index entry_count = 0;
    for (const State s : members) entry_count += std::ssize(matrix.columns[s]);
    Matrix block;
    block.reserve(std::ssize(members), entry_count);
    for (const State s : members) {
      double deficit = matrix.deficit[s];
      for (Index i = matrix.begin(s); i < matrix.end(s); ++i) {
        if (classes.index_of[matrix.get_column(i)] == k) {
          block.add(block_index_[matrix.get_column(i)], matrix.weights[i]);
        } else {
          deficit += matrix.weights[i];
        }
      }
      block.end_row(deficit);
    }
    return block;
  }

  WorkMeter* work_;
  double free_bytes_;
  LinearMethod method_;
  bool is_iterative_ = false;
  Mask is_closed_;
  std::unordered_map<Index, Block> blocks_;  // By class, for those of several states.
  std::vector<State> block_index_;
  Vector block_vector_;
};

}  // namespace planners
