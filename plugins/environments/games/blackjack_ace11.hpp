// Blackjack with aces fixed at 11 (Technion course 046203, lecture notes), played as
// card_table.hpp describes.
//
// The player is dealt two cards and the dealer one. A dealt 21 wins immediately, and two dealt aces
// make 22 and lose immediately.
#pragma once

#include <map>
#include <string>

#include <rlhost/environment.hpp>

#include "card_table.hpp"

namespace games {

struct BlackjackAce11 {
  static constexpr auto name = "blackjack_ace11";
  static constexpr auto help = "Stick or hit against a dealer, with aces always worth 11";

  struct State {
    int sum, dealer;
  };

  int dealer_sticks = 17;
  CardTable table;

  void declare(rlhost::Parameters& p) {
    p.add("dealer_sticks", dealer_sticks, "The sum from which the dealer sticks").range(2, 21);
  }

  rlhost::Description describe() {
    table = CardTable({.deck = make_french_deck(11),
                       .dealer_sticks = dealer_sticks,
                       .add_card = [](Hand hand, int card) { return Hand{hand.sum + card}; }});
    return {.factors = {{"sum", 4, 21}, {"dealer", 2, 11}},
            .actions = card_action_names,
            .all_states = true};
  }

  void start(rlhost::Outcomes<State>& out) const {
    std::map<int, double> sum_probabilities;
    for (const Card& first : table.get_deck()) {
      for (const Card& second : table.get_deck()) {
        sum_probabilities[first.value + second.value] += first.probability * second.probability;
      }
    }
    ResultProbabilities{.win = sum_probabilities[21], .loss = sum_probabilities[22]}.add_outcomes(
        out);
    for (int sum = 4; sum < 21; ++sum) {
      for (const Card& dealer_card : table.get_deck()) {
        out.add(sum_probabilities[sum] * dealer_card.probability, {sum, dealer_card.value});
      }
    }
  }

  void outcomes(State state, int action, rlhost::Outcomes<State>& out) const {
    table.list_outcomes({state.sum}, state.dealer, action, out,
                        [&](Hand hand) { return State{hand.sum, state.dealer}; });
  }

  static std::string draw(State state, bool terminated) {
    if (terminated) return game_over_text;
    return rlhost::text("dealer shows ", state.dealer, "\nyou hold ", state.sum);
  }

  static auto policies() { return make_sticking_policies<State>(12, 21); }
};

}  // namespace games
