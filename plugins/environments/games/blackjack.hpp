// Blackjack (Sutton and Barto, example 5.1), played as card_table.hpp describes.
//
// An ace counts 11, and is "usable", if that keeps the hand within 21; otherwise it counts 1. The
// player hits automatically below 12, and sees one of the dealer's cards. A natural, 21 in the
// player's first two cards, ends the game at the deal: it draws against another natural and beats
// everything else. A dealer's natural is otherwise an ordinary 21.
#pragma once

#include <string>
#include <vector>

#include <rlhost/environment.hpp>

#include "card_table.hpp"

namespace games {

struct Blackjack {
  static constexpr auto name = "blackjack";
  static constexpr auto help = "Stick or hit against a dealer, with aces worth 1 or 11";

  struct State {
    int sum, dealer, usable_ace;
  };
  static constexpr int ace = 1;

  int dealer_sticks = 17;
  bool naturals = true;
  CardTable table;

  void declare(rlhost::Parameters& p) {
    p.add("dealer_sticks", dealer_sticks, "The sum from which the dealer sticks").range(12, 21);
    p.add("naturals", naturals, "Whether 21 in the player's first two cards ends the game");
  }

  rlhost::Description describe() {
    table = CardTable({.deck = make_french_deck(ace),
                       .pattern_count = 2,
                       .dealer_sticks = dealer_sticks,
                       .add_card = add_card});
    std::vector<std::string> cards = rlhost::numbered(ace, 10);
    cards.front() = "A";
    return {.factors = {{"sum", 12, 21},
                        {"dealer", cards, ace},
                        {"usable_ace", std::vector<std::string>{"no", "yes"}}},
            .actions = card_action_names,
            .all_states = true};
  }

  /// A hand's pattern is 1 if it has a usable ace.
  static Hand add_card(Hand hand, int card) {
    const int hard_sum = hand.sum - 10 * hand.pattern + card;
    const bool usable = (hand.pattern == 1 || card == ace) && hard_sum + 10 <= 21;
    return usable ? Hand{hard_sum + 10, 1} : Hand{hard_sum, 0};
  }

  void start(rlhost::Outcomes<State>& out) const {
    const double natural = naturals ? 2 * (1.0 / 13) * (4.0 / 13) : 0;
    ResultProbabilities{.win = natural * (1 - natural), .draw = natural * natural}.add_outcomes(
        out);
    for (const auto& [hand, probability] : table.hit_until(12, {}).standing) {
      const double non_natural_probability =
          probability - (hand.sum == 21 && hand.pattern == 1 ? natural : 0);
      for (const Card& dealer_card : table.get_deck()) {
        out.add(non_natural_probability * dealer_card.probability,
                {hand.sum, dealer_card.value, hand.pattern});
      }
    }
  }

  void outcomes(State state, int action, rlhost::Outcomes<State>& out) const {
    table.list_outcomes({state.sum, state.usable_ace}, state.dealer, action, out,
                        [&](Hand hand) { return State{hand.sum, state.dealer, hand.pattern}; });
  }

  static std::string draw(State state, bool terminated) {
    if (terminated) return game_over_text;
    return rlhost::text("dealer shows ", state.dealer == ace ? "A" : rlhost::text(state.dealer),
                        "\nyou hold ", state.sum,
                        state.usable_ace == 1 ? ", with a usable ace" : "");
  }

  static auto policies() { return make_sticking_policies<State>(12, 21); }
};

}  // namespace games
