// Achieve 31 (IIT Delhi course COL870), played as card_table.hpp describes.
//
// Cards are numbered 1 to 10. Black ones add and red ones subtract, and a hand is bust below 0 or
// above the target. Each side is dealt one card, so a red one is bust immediately; two reds draw.
//
// A hand's first black 1, first black 2 and first black 3 are special, and may count 10 more:
//   flexible   after every card, as many count high as fit, the lowest-numbered first
//   locked     one counts high if that fits when it is drawn, and keeps its value; a second copy
//              sets its flag to "low" but leaves the 10 in the sum
#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include <rlhost/environment.hpp>

#include "card_table.hpp"

namespace games {

struct Achieve31 {
  static constexpr auto name = "achieve31";
  static constexpr auto help = "Stick or hit towards 31, with red cards that subtract";

  enum class Specials { flexible, locked };
  enum Flag { none, high, low };
  using Flags = std::array<int, 3>;  ///< The flags of the black 1, 2 and 3.

  struct State {
    int dealer, sum;
    Flags flags;
  };

  int target = 31;
  int dealer_sticks = 25;
  double black_probability = 2.0 / 3;
  Specials specials = Specials::flexible;
  CardTable table;

  void declare(rlhost::Parameters& p) {
    p.add("target", target, "The highest sum that is not bust").range(10, 100);
    p.add("dealer_sticks", dealer_sticks, "The sum from which the dealer sticks").range(1, 100);
    p.add("black_probability", black_probability,
          "The probability that a card is black, which adds to the sum")
        .range(0, 1);
    p.choice("specials", specials, {"flexible", "locked"},
             "Whether a special card is revalued after every card, or only when drawn");
  }

  rlhost::Description describe() {
    if (dealer_sticks > target) {
      throw rlhost::Invalid("dealer_sticks",
                            rlhost::text(dealer_sticks, " is above the target of ", target));
    }
    if (black_probability == 0) {
      throw rlhost::Invalid("black_probability", "must be above 0, or every game ends at the deal");
    }
    std::vector<Card> deck;
    for (int number = 1; number <= 10; ++number) {
      deck.push_back({number, black_probability / 10});
      deck.push_back({-number, (1 - black_probability) / 10});
    }
    table = CardTable({.deck = deck,
                       .target = target,
                       .pattern_count = 27,
                       .dealer_sticks = dealer_sticks,
                       .add_card = [rule = specials, max_sum = target](Hand hand, int card) {
                         return (rule == Specials::locked ? add_card_locked : add_card_flexible)(
                             hand, card, max_sum);
                       }});
    const std::vector<std::string> flag_labels{"none", "high", "low"};
    return {.factors = {{"dealer", 1, 10},
                        {"sum", target + 1},
                        {"black_1", flag_labels},
                        {"black_2", flag_labels},
                        {"black_3", flag_labels}},
            .actions = card_action_names};
  }

  static int encode_flags(Flags flags) { return 9 * flags[0] + 3 * flags[1] + flags[2]; }
  static Flags decode_flags(int pattern) { return {pattern / 9, pattern / 3 % 3, pattern % 3}; }
  static bool is_special(int card) { return card >= 1 && card <= 3; }

  static Hand add_card_flexible(Hand hand, int card, int max_sum) {
    Flags flags = decode_flags(hand.pattern);
    int sum = hand.sum + card;
    for (const int flag : flags) sum -= flag == high ? 10 : 0;
    if (is_special(card)) flags[card - 1] = low;
    for (int& flag : flags) {
      if (flag == none) continue;
      flag = sum + 10 <= max_sum ? high : low;
      if (flag == high) sum += 10;
    }
    return {sum, encode_flags(flags)};
  }

  static Hand add_card_locked(Hand hand, int card, int max_sum) {
    Flags flags = decode_flags(hand.pattern);
    int sum = hand.sum + card;
    if (is_special(card)) {
      int& flag = flags[card - 1];
      flag = flag == none && sum + 10 <= max_sum ? high : low;
      if (flag == high) sum += 10;
    }
    return {sum, encode_flags(flags)};
  }

  void start(rlhost::Outcomes<State>& out) const {
    const double black = black_probability;
    const double red = 1 - black;
    ResultProbabilities{.win = black * red, .draw = red * red, .loss = red * black}.add_outcomes(
        out);
    for (int dealer = 1; dealer <= 10; ++dealer) {
      for (int card = 1; card <= 10; ++card) {
        const Hand hand = add_card_locked({}, card, target);  // The rules agree on a single card.
        out.add(black * black / 100, {dealer, hand.sum, decode_flags(hand.pattern)});
      }
    }
  }

  void outcomes(State state, int action, rlhost::Outcomes<State>& out) const {
    table.list_outcomes(
        {state.sum, encode_flags(state.flags)}, state.dealer, action, out,
        [&](Hand hand) { return State{state.dealer, hand.sum, decode_flags(hand.pattern)}; });
  }

  static std::string draw(State state, bool terminated) {
    if (terminated) return game_over_text;
    std::string rendering = rlhost::text("dealer shows ", state.dealer, "\nyou hold ", state.sum);
    for (int i = 0; i < 3; ++i) {
      if (state.flags[i] == none) continue;
      rendering += rlhost::text(", black ", i + 1, state.flags[i] == high ? " high" : " low");
    }
    return rendering;
  }

  [[nodiscard]] auto policies() const {
    return make_sticking_policies<State>(std::min(dealer_sticks, target - 9), target);
  }
};

}  // namespace games
