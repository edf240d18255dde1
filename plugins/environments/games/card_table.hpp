// The rules that the card games share. The deck is infinite. The player hits until sticking, or
// going bust and losing. The dealer then hits up to a fixed sum, and loses if bust; otherwise the
// higher sum wins. The reward is 1 for a win, 0 for a draw and -1 for a loss. The games differ in
// how a hand is counted.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include <rlhost/environment.hpp>

namespace games {

enum CardAction { stick, hit };
inline const std::vector<std::string> card_action_names{"stick", "hit"};
/// The rendering of a finished game, since no state describes a bust hand or the dealer's final
/// hand.
inline constexpr auto game_over_text = "the game is over";

struct Card {
  int value;
  double probability;
};

/// Returns the cards 2 to 9, the four cards that count 10, and an ace worth `ace_value`.
inline std::vector<Card> make_french_deck(int ace_value) {
  std::vector<Card> deck{{ace_value, 1.0 / 13}};
  for (int value = 2; value <= 10; ++value) deck.push_back({value, (value == 10 ? 4.0 : 1.0) / 13});
  return deck;
}

struct Hand {
  int sum = 0;
  int pattern = 0;  ///< The game-specific state that affects how further cards count.
};

struct ResultProbabilities {
  double win = 0, draw = 0, loss = 0;

  template <class State>
  void add_outcomes(rlhost::Outcomes<State>& out) const {
    out.end(win, 1);
    out.end(draw, 0);
    out.end(loss, -1);
  }
};

class CardTable {
 public:
  struct Rules {
    std::vector<Card> deck;
    int target = 21;
    int pattern_count = 1;
    int dealer_sticks = 17;
    /// Returns the hand with one more card. A hand is bust if its sum is outside 0 to the target.
    std::function<Hand(Hand, int card)> add_card;
  };
  struct HandDistribution {
    std::vector<std::pair<Hand, double>> standing;
    double bust = 0;
  };

  CardTable() = default;
  explicit CardTable(Rules rules) : rules_(std::move(rules)) {
    for (int from = 0; from < get_bust_index(); ++from) {
      for (const Card& card : rules_.deck) {
        next_indices_.push_back(get_hand_index(rules_.add_card(get_hand(from), card.value)));
      }
    }
    for (const Card& card : rules_.deck) {
      if (card.value < 0) continue;
      if (card.value >= std::ssize(stick_results_)) stick_results_.resize(card.value + 1);
      stick_results_[card.value] =
          compute_stick_results(hit_until(rules_.dealer_sticks, rules_.add_card({}, card.value)));
    }
  }

  [[nodiscard]] const std::vector<Card>& get_deck() const { return rules_.deck; }

  /// Returns the distribution of final hands when `initial_hand` takes cards until its sum is at
  /// least `threshold`.
  [[nodiscard]] HandDistribution hit_until(int threshold, Hand initial_hand) const {
    // If cards can subtract, a hand can be unboundedly long. A probability below this value is lost
    // in rounding.
    constexpr double negligible_probability = 1e-22;
    std::vector<double> probabilities(get_bust_index() + 1);
    probabilities[get_hand_index(initial_hand)] = 1;
    const int first_sticking_index = get_hand_index({threshold, 0});
    for (bool changed = true; std::exchange(changed, false);) {
      for (int from = 0; from < first_sticking_index; ++from) {
        if (probabilities[from] < negligible_probability) continue;
        const double hand_probability = std::exchange(probabilities[from], 0);
        for (std::size_t card = 0; card < get_deck().size(); ++card) {
          probabilities[get_next_index(from, card)] +=
              hand_probability * get_deck()[card].probability;
        }
        changed = true;
      }
    }
    HandDistribution hands{{}, probabilities[get_bust_index()]};
    for (int hand_index = first_sticking_index; hand_index < get_bust_index(); ++hand_index) {
      if (probabilities[hand_index] > 0)
        hands.standing.emplace_back(get_hand(hand_index), probabilities[hand_index]);
    }
    return hands;
  }

  /// Lists the outcomes of the player's action; `observe` turns a hand into a state.
  template <class State, class Observe>
  void list_outcomes(Hand hand, int dealer_card, int action, rlhost::Outcomes<State>& out,
                     Observe observe) const {
    if (action == stick) return stick_results_[dealer_card][hand.sum].add_outcomes(out);
    ResultProbabilities results;
    for (std::size_t card = 0; card < get_deck().size(); ++card) {
      const int to = get_next_index(get_hand_index(hand), card);
      if (to == get_bust_index()) {
        results.loss += get_deck()[card].probability;
      } else {
        out.add(get_deck()[card].probability, observe(get_hand(to)));
      }
    }
    results.add_outcomes(out);
  }

 private:
  /// Hands are indexed in order of their sum, and the bust index follows the last hand.
  [[nodiscard]] int get_bust_index() const { return (rules_.target + 1) * rules_.pattern_count; }
  [[nodiscard]] int get_hand_index(Hand hand) const {
    if (hand.sum < 0 || hand.sum > rules_.target) return get_bust_index();
    return hand.sum * rules_.pattern_count + hand.pattern;
  }
  [[nodiscard]] Hand get_hand(int hand_index) const {
    return {hand_index / rules_.pattern_count, hand_index % rules_.pattern_count};
  }
  [[nodiscard]] int get_next_index(int from, std::size_t card) const {
    return next_indices_[from * get_deck().size() + card];
  }

  /// Returns the result probabilities for each sum on which the player may stick.
  [[nodiscard]] std::vector<ResultProbabilities> compute_stick_results(
      const HandDistribution& dealer) const {
    std::vector<ResultProbabilities> by_sum(rules_.target + 1, {.win = dealer.bust});
    for (int sum = 0; sum <= rules_.target; ++sum) {
      for (const auto& [hand, probability] : dealer.standing) {
        if (sum > hand.sum) by_sum[sum].win += probability;
        if (sum == hand.sum) by_sum[sum].draw += probability;
        if (sum < hand.sum) by_sum[sum].loss += probability;
      }
    }
    return by_sum;
  }

  Rules rules_;
  std::vector<int> next_indices_;                                // [hand][card]
  std::vector<std::vector<ResultProbabilities>> stick_results_;  // [dealer's card][player's sum]
};

/// "stick_at_N" hits below the sum N and sticks from there on.
template <class State>
std::vector<rlhost::NamedPolicy<State>> make_sticking_policies(int min_sum, int max_sum) {
  std::vector<rlhost::NamedPolicy<State>> policies;
  for (int n = min_sum; n <= max_sum; ++n) {
    policies.push_back({rlhost::text("stick_at_", n), [n](State state, std::int64_t) -> int {
                          return state.sum >= n ? stick : hit;
                        }});
  }
  return policies;
}

}  // namespace games
