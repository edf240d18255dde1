// Monte Carlo control on blackjack with sample averages: greedy with exploring starts, or with
// ε = 0.1 from the deal. No state recurs and only the last step pays, which the code relies on.
// Usage: baseline_blackjack exploring|dealt RUNS EPISODES
#include <string>

#include "cards.hpp"

namespace {

/// A hand is twice its sum, plus 1 for a usable ace.
using Game = baseline::CardGame<44, 13, 21>;
constexpr int natural = 43;
constexpr int lowest_choice = 24;

Game make_game() {
  Game game;
  for (int hand = 0; hand < Game::bust; ++hand) {
    game.sum[hand] = static_cast<std::int8_t>(hand / 2);
    for (int card = 0; card < 13; ++card) {
      const int low = std::max(hand / 2 - 10 * (hand % 2), 0) + std::min(card + 1, 10);
      const bool usable = (hand % 2 == 1 || card == 0) && low <= 11;
      game.with_card[hand][card] =
          static_cast<std::int16_t>(usable ? 2 * low + 21 : std::min(2 * low, Game::bust));
    }
  }
  for (int card = 0; card < 10; ++card) game.play_dealer(card, game.with_card[0][card], 17);
  return game;
}

template <bool Exploring>
void experiment(std::int64_t runs, std::int64_t episodes) {
  const Game game = make_game();
  std::array<double, std::size_t{10} * Game::bust * 2> q{};
  auto visits = q;
  const auto episode = [&](baseline::Generator& random, std::int64_t& steps) {
    const int card = Exploring ? random.below(10) : std::min(random.below(13), 9);
    int hand = Exploring ? lowest_choice + random.below(20) : game.hit(game.hit(0, random), random);
    if (!Exploring && hand == natural) return random.below(169) < 8 ? 0 : 1;
    while (hand < lowest_choice) hand = game.hit(hand, random);
    std::array<int, 20> pairs;
    int length = 0;
    int result = -1;
    for (bool first = true; hand != Game::bust; first = false) {
      const int row = 2 * (card * Game::bust + hand);
      const int hits = Exploring && first
                           ? random.below(2)
                           : baseline::epsilon_greedy<2>(&q[row], Exploring ? 0 : 0.1, random);
      pairs[length++] = row + hits;
      if (hits == 0) {
        result = game.showdown(card, hand, random);
        break;
      }
      hand = game.hit(hand, random);
    }
    for (int i = 0; i < length; ++i) q[pairs[i]] += (result - q[pairs[i]]) / ++visits[pairs[i]];
    steps += length;
    return result;
  };
  baseline::play_games(runs, episodes, [&] { q = visits = {}; }, episode);
}

}  // namespace

int main(int count, char** arguments) {
  if (count != 4) return 2;
  const auto run = std::string(arguments[1]) == "exploring" ? experiment<true> : experiment<false>;
  run(std::stoll(arguments[2]), std::stoll(arguments[3]));
}
