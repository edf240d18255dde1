// A card game reduced to tables, so that a hit and a whole showdown each take one random draw.
#pragma once

#include "common.hpp"

namespace baseline {

/// Hands are numbered below `Hands`, which itself stands for a bust hand. Cards are equally likely.
template <int Hands, int Cards, int Target>
struct CardGame {
  static constexpr int bust = Hands;

  std::array<std::array<std::int16_t, Cards>, Hands> with_card{};
  std::array<std::int8_t, Hands> sum{};
  /// By the dealer's card and the player's sum: the chances of a win, and of no loss, in 2^-53.
  std::array<std::array<std::array<std::int64_t, 2>, Target + 1>, 10> odds{};

  /// Fills in the odds against a dealer who shows `card`, and so starts with `hand`.
  void play_dealer(int card, int hand, int sticks) {
    std::vector<double> chance(Hands + 1);
    chance[hand] = 1;
    for (double moved = 1; moved > 1e-15;) {
      moved = 0;
      for (int from = 0; from < Hands; ++from) {
        if (sum[from] >= sticks || chance[from] == 0) continue;
        const double share = chance[from];
        chance[from] = 0;
        moved += share;
        for (const int to : with_card[from]) chance[to] += share / Cards;
      }
    }
    for (int mine = 0; mine <= Target; ++mine) {
      double win = chance[bust];
      double draw = 0;
      for (int other = 0; other < Hands; ++other) {
        win += sum[other] < mine ? chance[other] : 0;
        draw += sum[other] == mine ? chance[other] : 0;
      }
      odds[card][mine] = {std::llround(win * 0x1p53), std::llround((win + draw) * 0x1p53)};
    }
  }

  int hit(int hand, Generator& random) const { return with_card[hand][random.below(Cards)]; }

  int showdown(int card, int hand, Generator& random) const {
    const auto drawn = static_cast<std::int64_t>(random.next() >> 11);
    const auto& [win, no_loss] = odds[card][sum[hand]];
    return (drawn < win ? 1 : 0) - (drawn < no_loss ? 0 : 1);
  }
};

/// Plays the runs, with `episode` for each game and `begin` before each run, and reports them.
template <class Begin, class Episode>
void play_games(std::int64_t runs, std::int64_t episodes, Begin begin, Episode episode) {
  Curve returns(episodes);
  std::int64_t steps = 0;
  for (std::int64_t run = 0; run < runs; ++run) {
    Generator random(run);
    begin();
    for (std::int64_t point = 0, played = 0; point < returns.points(); ++point) {
      int total = 0;
      for (const auto end = std::min(episodes, played + returns.width); played < end; ++played) {
        total += episode(random, steps);
      }
      returns.add(point, total);
    }
  }
  finish({&returns}, runs, steps, returns.total() / static_cast<double>(runs * episodes));
}

}  // namespace baseline
