// A model of the environment, made from the steps seen: for each state and action that was tried,
// the mean reward and how often each successor followed, or only what happened last.
#pragma once

#include <cstdint>
#include <vector>

#include <rlhost/agent.hpp>

namespace dyna {

class LearnedModel {
 public:
  enum class Kind { automatic, frequencies, latest };
  static constexpr std::int32_t none = -1;

  /// A pair that was tried. Planning reads little else, so it is kept small.
  struct Entry {
    std::int32_t pair;  ///< state × actions + action
    std::int32_t next;  ///< Its one successor, or `none` if there are several.
    double reward;
  };
  struct Outcome {
    std::int32_t entry, next;
    std::int32_t sibling;  ///< The entry's next outcome, or `none`.
    double count;          ///< Read it through `share`.
  };

  /// In the order in which they were first seen.
  std::vector<Entry> entries;
  std::vector<Outcome> outcomes;

  void declare(rlhost::Parameters& p) {
    p.choice("model", kind_, {"auto", "frequencies", "latest"},
             "What the model keeps of a state and action; auto is latest if the environment "
             "changes over time, and otherwise frequencies");
  }

  void prepare(rlhost::Task& task) {
    if (kind_ == Kind::automatic) {
      kind_ = task.has_trait(RLHOST_VARIES_OVER_TIME) ? Kind::latest : Kind::frequencies;
    }
    constexpr auto doubles = (sizeof(Entry) + sizeof(Outcome) + sizeof(Tally)) / sizeof(double);
    task.reserve(task.states(), task.actions() * std::int64_t{doubles});
    tallies_.resize(task.states() * task.actions());
  }

  /// Makes room for every pair with one outcome. Further outcomes grow it by doubling.
  void begin_run() {
    entries.reserve(tallies_.size());
    outcomes.reserve(tallies_.size());
  }

  /// Returns the pair's entry.
  RLHOST_INLINE std::int32_t record(std::int32_t pair, double reward, std::int32_t next) {
    Tally& tally = tallies_[pair];
    if (tally.first != none && entries[tally.entry].next == next &&
        entries[tally.entry].reward == reward) [[likely]] {
      ++tally.count;
    } else {
      revise(pair, reward, next);
    }
    return tally.entry;
  }

  /// Enters a guess for an untried pair, which its first real step replaces. It has no outcomes.
  void assume(std::int32_t pair, double reward, std::int32_t next) {
    enter(pair) = {pair, next, reward};
  }

  /// The probability of an outcome, given its pair.
  [[nodiscard]] double share(const Outcome& outcome) const {
    const Entry& entry = entries[outcome.entry];
    if (entry.next != none) return entry.next == outcome.next ? 1 : 0;
    return outcome.count / tallies_[entry.pair].count;
  }

  /// The expected value of an entry's successor.
  [[nodiscard]] double expected(const Entry& entry, const double* values) const {
    if (entry.next != none) return values[entry.next];
    double sum = 0;
    for (std::int32_t i = tallies_[entry.pair].first; i != none; i = outcomes[i].sibling) {
      sum += outcomes[i].count * values[outcomes[i].next];
    }
    return sum / tallies_[entry.pair].count;
  }

  /// Takes a random number only if there is a choice.
  RLHOST_INLINE std::int32_t draw_next(const Entry& entry, rlhost::Random& random) const {
    if (entry.next != none) [[likely]]
      return entry.next;
    const Tally& tally = tallies_[entry.pair];
    const Outcome* outcome = &outcomes[tally.first];
    double left = random.uniform() * tally.count;
    while ((left -= outcome->count) >= 0 && outcome->sibling != none)
      outcome = &outcomes[outcome->sibling];
    return outcome->next;
  }

 private:
  /// While a pair has one successor, its steps are counted here alone.
  struct Tally {
    double count = 0;
    std::int32_t entry = none;
    std::int32_t first = none;  ///< Of its outcomes.
  };

  Entry& enter(std::int32_t pair) {
    if (tallies_[pair].entry == none) {
      tallies_[pair].entry = static_cast<std::int32_t>(entries.size());
      entries.push_back({pair, none, 0});
    }
    return entries[tallies_[pair].entry];
  }

  [[gnu::noinline]] void revise(std::int32_t pair, double reward, std::int32_t next) {
    Entry& entry = enter(pair);
    Tally& tally = tallies_[pair];
    if (entry.next != none && tally.first != none) outcomes[tally.first].count = tally.count;
    std::int32_t found = tally.first;
    while (found != none && outcomes[found].next != next) found = outcomes[found].sibling;
    if (found == none) {
      found = static_cast<std::int32_t>(outcomes.size());
      outcomes.push_back({tally.entry, next, tally.first, 0});
      tally.first = found;
    }
    if (kind_ == Kind::latest || tally.count == 0) {
      entry = {pair, next, reward};
      outcomes[found].count = tally.count = 1;
    } else {
      if (entry.next != next) entry.next = none;
      ++outcomes[found].count;
      entry.reward += (reward - entry.reward) / ++tally.count;
    }
  }

  Kind kind_ = Kind::automatic;
  std::vector<Tally> tallies_;  ///< For each pair.
};

}  // namespace dyna
