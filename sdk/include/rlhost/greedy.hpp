// Greedy and ε-greedy choice over a row of action values, for one run or a vector of lanes.
//
// A row has `size`, and `each(visit)`, which calls visit(action, value) in order. Legal actions
// have `all()` and `operator()(action)`. Row and Legal are the scalar implementations.
#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

#include <rlhost/math.hpp>
#include <rlhost/random.hpp>
#include <rlhost/task.hpp>

namespace rlhost {

/// The action values of one state in one run.
struct Row {
  using Real = double;
  using Index = std::int64_t;

  const double* values;
  int size;

  template <class Visit>
  RLHOST_INLINE void each(Visit&& visit) const {
    for (int action = 0; action < size; ++action) visit(action, values[action]);
  }
};

/// A row whose values are change(action, value).
template <class Base, class Change>
struct ChangedRow {
  using Real = Base::Real;
  using Index = Base::Index;

  const Base& base;
  Change change;
  int size = base.size;

  template <class Visit>
  RLHOST_INLINE void each(Visit&& visit) const {
    base.each([&](int action, const Real& value)
                  RLHOST_LAMBDA { visit(action, change(action, value)); });
  }
};

template <class Base, class Change>
RLHOST_INLINE ChangedRow<Base, Change> changed(const Base& row, Change change) {
  return {row, change};
}

namespace detail {

template <class AnyRow, class AnyLegal>
RLHOST_INLINE auto mask_illegal(const AnyRow& row, const AnyLegal& legal) {
  return changed(row, [&](int action, const AnyRow::Real& value)
                          RLHOST_LAMBDA { return select(legal(action), value, -infinity); });
}

/// Whether `action` is known at compile time to be 0, as in an unrolled loop. The test has no
/// run-time cost.
RLHOST_INLINE bool is_constant_zero(int action) {
  return __builtin_constant_p(action) && action == 0;
}

template <class AnyRow>
RLHOST_INLINE AnyRow::Real find_max(const AnyRow& row) {
  typename AnyRow::Real best = -infinity;
  row.each([&](int action, const auto& value)
               RLHOST_LAMBDA { best = is_constant_zero(action) ? value : max(value, best); });
  return best;
}

/// The maximum of a row, whether it is tied, and its action if it is not.
template <class Real, class Index>
struct RowMaximum {
  Real value;
  Index action;
  decltype(value == value) tied;  // NOLINT(misc-redundant-expression)
};

/// Finds the maximum in one pass over the row.
template <class AnyRow, class Real = AnyRow::Real, class Index = AnyRow::Index>
RLHOST_INLINE RowMaximum<Real, Index> find_argmax(const AnyRow& row) {
  Real best = -infinity;
  Real second_best = -infinity;
  Index chosen = 0;
  row.each([&](int action, const Real& value) RLHOST_LAMBDA {
    if (is_constant_zero(action)) {
      best = value;
    } else if constexpr (requires { requires AnyRow::predictable; }) {
      if (value < best) return;
      asm volatile("");  // Keeps the branch, which the processor predicts well here.
      chosen = action;
      second_best = std::exchange(best, value);
    } else {
      chosen = select(value > best, Index(action), chosen);
      second_best = max(min(value, best), second_best);
      best = max(value, best);
    }
  });
  return {best, chosen, !(best > second_best)};
}

/// Finds the maximum in two passes with half the comparisons. Even and odd actions use separate
/// accumulators, which halves the dependency chain.
template <class AnyRow, class Real = AnyRow::Real, class Index = AnyRow::Index>
  requires(AnyRow::cheap_to_iterate)
RLHOST_INLINE RowMaximum<Real, Index> find_argmax(const AnyRow& row) {
  Real best = -infinity;
  Real other_best = -infinity;
  row.each([&](int /*action*/, const Real& value)
               RLHOST_LAMBDA { other_best = max(value, std::exchange(best, other_best)); });
  best = max(best, other_best);
  // Each maximal action adds 2^31 plus its index, so a unique maximum leaves a sum below 2^32.
  constexpr std::int64_t count_unit = std::int64_t{1} << 31;
  Index sum = 0;
  Index other_sum = 0;
  Index increment = count_unit;
  row.each([&](int /*action*/, const Real& value) RLHOST_LAMBDA {
    const Index last = std::exchange(sum, other_sum);
    other_sum = select(value == best, last + increment, last);
    increment = increment + 1;
  });
  sum = sum + other_sum;
  return {best, sum - count_unit, sum > 2 * count_unit - 1};
}

/// Returns the action with the largest value. The low random bits break ties in the lanes where
/// `is_needed` is set.
template <class AnyRow, class Word, class Mask>
RLHOST_INLINE AnyRow::Index argmax(const AnyRow& row, const Word& bits, const Mask& is_needed) {
  using Real = AnyRow::Real;
  using Index = AnyRow::Index;
  Real best = 0.0;
  if constexpr (requires { requires AnyRow::always_draws; }) {
    best = find_max(row);
  } else {
    const auto maximum = find_argmax(row);
    if (!any(is_needed && maximum.tied)) [[likely]]
      return maximum.action;
    best = maximum.value;
  }

  Index tie_count = 0;
  row.each([&](int /*action*/, const Real& value)
               RLHOST_LAMBDA { tie_count = count_if(value == best, tie_count); });
  // The chosen action is the number of actions that come before the drawn tie.
  const Index drawn_tie = index_from(bits, tie_count) + 1;
  Index ties_seen = 0;
  Index chosen = 0;
  row.each([&](int action, const Real& value) RLHOST_LAMBDA {
    ties_seen = count_if(value == best, ties_seen);
    if (action + 1 < row.size) chosen = count_if(drawn_tie > ties_seen, chosen);
  });
  return chosen;
}

}  // namespace detail

/// max Q(s, a) over the legal actions.
template <class AnyRow, class AnyLegal>
RLHOST_INLINE AnyRow::Real row_max(const AnyRow& row, const AnyLegal& legal) {
  return legal.all() ? detail::find_max(row) : detail::find_max(detail::mask_illegal(row, legal));
}

/// With probability ε any legal action, else a best one; ties are broken at random. Takes 64
/// random bits.
template <class AnyRow, class AnyLegal, class Word>
RLHOST_INLINE AnyRow::Index epsilon_greedy(const AnyRow& row, const AnyLegal& legal,
                                           const typename AnyRow::Real& epsilon, const Word& bits) {
  using Real = AnyRow::Real;
  using Index = AnyRow::Index;
  const auto explores = uniform_from(bits) < epsilon;
  if (legal.all()) {
    const Index random_action = index_from(bits, Index(row.size));
    if constexpr (std::is_arithmetic_v<Real>) {
      if (explores) [[unlikely]]
        return random_action;
    }
    return select(explores, random_action, detail::argmax(row, bits, !explores));
  }
  // An exploring lane treats every legal action as tied.
  const auto effective_row = changed(row, [&](int /*action*/, const Real& value) RLHOST_LAMBDA {
    return select(explores, 0.0, value);
  });
  const auto all_lanes = Index(1) > Index(0);
  return detail::argmax(detail::mask_illegal(effective_row, legal), bits, all_lanes);
}

/// A best legal action; ties are broken at random.
template <class AnyRow, class AnyLegal, class Word>
RLHOST_INLINE AnyRow::Index greedy(const AnyRow& row, const AnyLegal& legal, const Word& bits) {
  return epsilon_greedy(row, legal, 0.0, bits);
}

/// The expected value of the ε-greedy choice: (1 − ε) max Q + ε mean Q.
template <class AnyRow, class AnyLegal>
RLHOST_INLINE AnyRow::Real epsilon_greedy_value(const AnyRow& row, const AnyLegal& legal,
                                                const typename AnyRow::Real& epsilon) {
  using Real = AnyRow::Real;
  Real best = -infinity;
  Real sum = 0.0;
  Real count = 0.0;
  if (legal.all()) {
    count = static_cast<double>(row.size);
    row.each([&](int /*action*/, const Real& value) RLHOST_LAMBDA {
      best = max(value, best);
      sum = sum + value;
    });
  } else {
    row.each([&](int action, const Real& value) RLHOST_LAMBDA {
      const auto allowed = legal(action);
      best = select(allowed, max(value, best), best);
      sum = select(allowed, sum + value, sum);
      count = select(allowed, count + 1.0, count);
    });
  }
  return (1.0 - epsilon) * best + epsilon * (sum / count);
}

}  // namespace rlhost
