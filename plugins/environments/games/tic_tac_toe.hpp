// Tic-tac-toe (Sutton and Barto, section 1.5).
//
//   0 1 2    X moves first, and three in a line win. The agent plays one side against an opponent
//   3 4 5    who moves at random with some probability, and otherwise picks one of its minimax
//   6 7 8    moves at random. Or it plays both sides, and results are then X's.
//
// The state is the board, whichever side the agent has, and the last state is the final position.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include <rlhost/environment.hpp>

namespace games {

/// A position, as the nine factors of a state.
struct Board {
  enum Mark { empty, x, o };
  static constexpr int position_count = 19'683;

  std::array<int, 9> squares{};

  [[nodiscard]] int get_index() const {
    int number = 0;
    for (const int mark : squares) number = 3 * number + mark;
    return number;
  }
  [[nodiscard]] int count_empty_squares() const {
    return static_cast<int>(std::ranges::count(squares, empty));
  }
  [[nodiscard]] Mark get_current_mark() const { return count_empty_squares() % 2 == 1 ? x : o; }

  /// 1 if X has a line, -1 if O has one, and otherwise 0.
  [[nodiscard]] int get_score() const {
    static constexpr std::array<std::array<int, 3>, 8> lines{
        {{0, 1, 2}, {3, 4, 5}, {6, 7, 8}, {0, 3, 6}, {1, 4, 7}, {2, 5, 8}, {0, 4, 8}, {2, 4, 6}}};
    for (const auto& [a, b, c] : lines) {
      const int owner = squares[a] & squares[b] & squares[c];
      if (owner != empty) return owner == x ? 1 : -1;
    }
    return 0;
  }
  [[nodiscard]] bool is_over() const { return get_score() != 0 || count_empty_squares() == 0; }

  [[nodiscard]] Board apply_move(int square) const {
    Board next = *this;
    next.squares[square] = get_current_mark();
    return next;
  }
};

/// The minimax solution of the game.
class Minimax {
 public:
  Minimax() { solve({}); }

  /// Returns a bit mask of the current player's optimal moves, with square 0 in the lowest bit.
  [[nodiscard]] unsigned get_best_moves(const Board& board) const {
    return positions_[board.get_index()].best_moves;
  }

 private:
  struct Position {
    bool solved = false;
    int value = 0;  // For the player to move.
    unsigned best_moves = 0;
  };

  int solve(const Board& board) {
    if (board.is_over()) return board.get_score() == 0 ? 0 : -1;
    Position& position = positions_[board.get_index()];
    if (position.solved) return position.value;
    position = {true, -1};
    for (int square = 0; square < 9; ++square) {
      if (board.squares[square] != Board::empty) continue;
      const int value = -solve(board.apply_move(square));
      if (value > position.value) position = {true, value};
      if (value == position.value) position.best_moves |= 1U << square;
    }
    return position.value;
  }

  std::vector<Position> positions_ = std::vector<Position>(Board::position_count);
};

struct TicTacToe {
  static constexpr auto name = "tic_tac_toe";
  static constexpr auto help = "Tic-tac-toe against a random or minimax opponent, or in self-play";

  using State = Board;
  enum class Side { x, o, both };
  enum Result { win, drawn, loss };

  Side side = Side::x;
  std::array<double, 3> rewards{1, 0, -1};
  double opponent_randomness = 1;

  void declare(rlhost::Parameters& p) {
    p.choice("side", side, {"x", "o", "both"}, "The agent's side; with both, results are X's");
    p.add("rewards", rewards, "The rewards for a win, a draw and a loss").range(-1e100, 1e100);
    p.add("opponent_randomness", opponent_randomness,
          "The probability that the opponent moves at random; at 0 it plays perfectly")
        .range(0, 1);
  }

  [[nodiscard]] rlhost::Description describe() const {
    std::vector<rlhost::Factor> factors;
    for (const std::string& square : rlhost::numbered(0, 8)) {
      factors.push_back({"square_" + square, {".", "x", "o"}});
    }
    return {.factors = factors,
            .actions = rlhost::numbered(0, 8),
            .two_players = side == Side::both,
            .metrics = {"win", "draw", "loss"}};
  }

  static bool terminal(State board) { return board.is_over(); }
  static bool legal(State board, int square) { return board.squares[square] == Board::empty; }
  static int player(State board) { return board.get_current_mark() == Board::x ? 0 : 1; }

  void start(rlhost::Outcomes<State>& out) const {
    if (side == Side::o) return add_opponent_moves({}, out);
    out.add(1, {});
  }

  void outcomes(State board, int square, rlhost::Outcomes<State>& out) const {
    const Board next = board.apply_move(square);
    if (side == Side::both || next.is_over()) return out.add(1, next, get_reward(next));
    add_opponent_moves(next, out);
  }

  void add_opponent_moves(const Board& board, rlhost::Outcomes<State>& out) const {
    const unsigned best = get_best_moves(board);
    const double random_probability = opponent_randomness / board.count_empty_squares();
    const double minimax_probability = (1 - opponent_randomness) / std::popcount(best);
    for (int square = 8; square >= 0; --square) {
      if (!legal(board, square)) continue;
      const Board next = board.apply_move(square);
      out.add(random_probability + ((best >> square) & 1U) * minimax_probability, next,
              get_reward(next));
    }
  }

  [[nodiscard]] Result get_result(const Board& board) const {
    if (board.get_score() == 0) return drawn;
    return (board.get_score() > 0) == (side != Side::o) ? win : loss;
  }
  [[nodiscard]] double get_reward(const Board& board) const {
    return board.is_over() ? rewards[get_result(board)] : 0;
  }

  /// The metrics come from the board, because two results may have the same reward.
  void measure(State board, int square, double /*reward*/, bool terminated,
               std::span<double> metrics) const {
    if (!terminated) return;
    Board last = board.apply_move(square);
    // Every reply that ends the game has the same result: only a forced last move can draw.
    if (!last.is_over()) last = apply_final_reply(last);
    metrics[get_result(last)] = 1;
  }

  static Board apply_final_reply(const Board& board) {
    int square = 0;
    while (!legal(board, square) || !board.apply_move(square).is_over()) ++square;
    return board.apply_move(square);
  }

  static unsigned get_best_moves(const Board& board) {
    static const Minimax minimax;
    return minimax.get_best_moves(board);
  }

  /// An empty square shows the index of its action.
  static std::string draw(State board) {
    std::string rendering;
    for (int square = 0; square < 9; ++square) {
      if (square > 0) rendering += square % 3 == 0 ? "\n---+---+---\n" : " |";
      const std::array<char, 3> marks{static_cast<char>('0' + square), 'X', 'O'};
      rendering += {' ', marks[board.squares[square]]};
    }
    return rendering;
  }

  static std::vector<rlhost::NamedPolicy<State>> policies() {
    return {{"minimax",
             [](State board, std::int64_t) { return std::countr_zero(get_best_moves(board)); }}};
  }
};

}  // namespace games
