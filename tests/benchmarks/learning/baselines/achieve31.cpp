// n-step SARSA on Achieve 31, with ε = 0.1 and α = 0.1. Only the last step pays and nothing is
// discounted, so a target is one estimate or the result, and no rewards are summed.
// Usage: baseline_achieve31 N RUNS EPISODES
#include <string>

#include "cards.hpp"

namespace {

/// A hand is 8 times its sum with every special low, plus a bit for each special that it holds.
/// That sum may be negative, so it is counted from -30.
using Game = baseline::CardGame<8 * 62, 30, 31>;
constexpr int empty_hand = 8 * 30;

int best_sum(int hand) {
  int sum = hand / 8 - 30;
  for (int held = std::popcount(hand % 8U); held > 0 && sum <= 21; --held) sum += 10;
  return sum;
}

Game make_game() {
  Game game;
  for (int hand = 0; hand < Game::bust; ++hand) {
    game.sum[hand] = static_cast<std::int8_t>(best_sum(hand));
    for (int card = 0; card < 30; ++card) {
      const int value = card < 20 ? card % 10 + 1 : 19 - card;
      const int next = (hand + 8 * value) | (value >= 1 && value <= 3 ? 1 << (value - 1) : 0);
      const bool alive = next >= 0 && next < Game::bust && best_sum(next) >= 0;
      game.with_card[hand][card] = static_cast<std::int16_t>(alive ? next : Game::bust);
    }
  }
  for (int card = 0; card < 10; ++card)
    game.play_dealer(card, game.with_card[empty_hand][card], 25);
  return game;
}

void experiment(std::size_t n, std::int64_t runs, std::int64_t episodes) {
  constexpr double alpha = 0.1;
  const Game game = make_game();
  std::vector<double> table(std::size_t{10} * Game::bust * 2);
  double* const q = table.data();
  std::vector<int> pairs;
  const auto episode = [&](baseline::Generator& random, std::int64_t& steps) {
    const int mine = random.below(30);
    const int theirs = random.below(30);
    if (std::max(mine, theirs) >= 20) return theirs / 20 - mine / 20;
    const int card = theirs % 10;
    int result = -1;
    std::size_t updated = 0;
    pairs.clear();
    for (int hand = game.with_card[empty_hand][mine]; hand != Game::bust;) {
      const int row = 2 * (card * Game::bust + hand);
      const int hits = baseline::epsilon_greedy<2>(q + row, 0.1, random);
      if (pairs.size() >= n) {
        double& oldest = q[pairs[updated++]];
        oldest += alpha * (q[row + hits] - oldest);
      }
      pairs.push_back(row + hits);
      if (hits == 0) {
        result = game.showdown(card, hand, random);
        break;
      }
      hand = game.hit(hand, random);
    }
    for (; updated < pairs.size(); ++updated) {
      q[pairs[updated]] += alpha * (result - q[pairs[updated]]);
    }
    steps += std::ssize(pairs);
    return result;
  };
  baseline::play_games(
      runs, episodes, [&] { std::fill(table.begin(), table.end(), 0.0); }, episode);
}

}  // namespace

int main(int count, char** arguments) {
  if (count != 4) return 2;
  experiment(std::stoul(arguments[1]), std::stoll(arguments[2]), std::stoll(arguments[3]));
}
