// Products with a policy's transition matrix, on all threads. They serve only to find corrections,
// so single precision is enough, and halves the memory traffic.
#pragma once

#include <cstring>
#include <memory>
#include <utility>

#include "../core/answer.hpp"
#include "../core/rows.hpp"

namespace planners {

class TransitionMatrix {
 public:
  static constexpr Index padding = 4;

  explicit TransitionMatrix(const Mdp& mdp) : mdp_(mdp), chunk_(mdp.get_chunk_size()) {}

  /// `policy` is a view, and must stay valid until the next call.
  void set_policy(const Policy& policy) {
    policy_ = policy;
    // A copy of its rows makes each product quicker, but a huge model has no memory for it.
    const auto bytes = static_cast<double>(mdp_.states * (9 * mdp_.get_mean_row_length() + 30));
    if (policy.is_deterministic() && mdp_.can_afford(bytes))
      caches_.resize((mdp_.states + chunk_ - 1) / chunk_);
    const Range last = parallel_reduce(mdp_.host, mdp_.states, chunk_, [&](Index begin, Index end) {
      const bool ends =
          caches_.empty() ? can_end(begin, end) : update(caches_[begin / chunk_], begin, end);
      return Range{0, ends ? 1.0 : 0.0};
    });
    ends_ = last.high > 0;
  }

  /// Takes in new choices for one of the model's chunks, while their rows are still in the cache.
  void refresh_rows(Index begin, Index end) {
    if (!caches_.empty()) update(caches_[begin / chunk_], begin, end);
  }

  /// False only if the chain never ends.
  [[nodiscard]] bool may_end() const { return ends_; }

  /// x has `padding` zeros after the last state. Writes Px, and merges what then(begin, end)
  /// returns as each chunk of it is ready.
  template <class Then>
  Range multiply(const std::vector<float>& x, std::vector<float>& product, const Then& then) const {
    mdp_.work->charge(
        (policy_.is_deterministic() ? mdp_.get_policy_sweep_work() : mdp_.get_sweep_work()) / 2);
    // A policy has only a share of each chunk's outcomes, so a task is several; but there should
    // still be about four tasks.
    const Index chunks_per_task =
        std::min(mdp_.pairs() / mdp_.states, mdp_.states / chunk_ / 4 + 1);
    const Index task = chunk_ * std::max<Index>(1, chunks_per_task);
    return parallel_reduce(mdp_.host, mdp_.states, task, [&](Index begin, Index end) {
      if (caches_.empty()) multiply_in_place(begin, end, x.data(), product.data());
      for (Index s = begin; !caches_.empty() && s < end; s += chunk_)
        multiply_cached(caches_[s / chunk_], x.data(), &product[s]);
      return then(begin, end);
    });
  }

 private:
  using Float4 [[gnu::vector_size(16)]] = float;

  /// The rows of one chunk, each padded with zeros to a length that is a multiple of four. A long
  /// row of consecutive successors has a negative length, and lists only the first.
  struct RowCache {
    Choices choices;
    std::vector<std::int32_t> lengths;
    // NOLINTBEGIN(modernize-avoid-c-arrays): left uninitialised.
    std::unique_ptr<State[]> next;
    std::unique_ptr<float[]> probability;
    // NOLINTEND(modernize-avoid-c-arrays)
    Index capacity = 0;
    bool ends = false;
  };

  [[nodiscard]] bool fits_in_cache() const {
    return mdp_.outcomes() <= 1 << 18 && mdp_.get_mean_row_length() < long_row_length;
  }

  [[nodiscard]] bool can_end(Index begin, Index end) const {
    bool ends = false;
    for (Index s = begin; s < end; ++s) {
      ends |= mdp_.terminal(s);
      policy_.for_each_pair(mdp_, s, [&](Index pair, double) {
        ends |= mdp_.get_successors(pair).back() == mdp_.states;
      });
    }
    return ends;
  }

  /// Copies the rows that have changed or moved. Returns whether one may have led to the end.
  bool update(RowCache& cache, Index begin, Index end) const {
    const auto choices = policy_.get_choices(begin, end);
    if (std::equal(choices.begin(), choices.end(), cache.choices.begin(), cache.choices.end()))
      return cache.ends;
    struct RowCopy {
      Index row, pair, target;
    };
    std::vector<RowCopy> pending;
    pending.reserve(end - begin);
    cache.choices.resize(end - begin, stop_choice);
    cache.lengths.resize(end - begin, 0);
    Index old_size = 0;
    Index size = 0;
    for (Index row = 0; row < end - begin; ++row) {
      old_size += std::abs(cache.lengths[row]);
      cache.ends |= mdp_.terminal(begin + row);
      policy_.for_each_pair(mdp_, begin + row, [&](Index pair, double) {
        const Index old_start = old_size - std::abs(cache.lengths[row]);
        if (std::exchange(cache.choices[row], choices[row]) != choices[row] || size != old_start) {
          prefetch_element(mdp_.first_outcome + pair);
          pending.push_back({row, pair, size});
          cache.lengths[row] =
              static_cast<std::int32_t>(mdp_.get_successors(pair).size() + 3) / 4 * 4;
        }
        size += std::abs(cache.lengths[row]);
      });
    }
    if (size > cache.capacity) {
      cache = {.choices = {},
               .lengths = {},
               .next = nullptr,
               .probability = nullptr,
               .capacity = size + size / 8};
      cache.next.reset(new State[cache.capacity]);
      cache.probability.reset(new float[cache.capacity]);
      return update(cache, begin, end);
    }
    for (std::size_t i = 0; i < pending.size(); ++i) {
      if (i + prefetch_distance < pending.size())
        mdp_.prefetch_row(pending[i + prefetch_distance].pair);
      const auto [row, pair, target] = pending[i];
      for (const Index ahead : {stream_distance, stream_distance + 16}) {
        prefetch_element(cache.next.get(), target + ahead);
        prefetch_element(cache.probability.get(), target + ahead);
      }
      const std::span<const State> next = mdp_.get_successors(pair);
      cache.ends |= next.back() == mdp_.states;
      const bool run = std::ssize(next) >= long_row_length && is_consecutive(next);
      if (run) cache.lengths[row] = -cache.lengths[row];
      copy_padded(next.data(), run ? 1 : std::ssize(next), &cache.next[target], State{0});
      // The addition keeps out subnormal numbers, which are slow.
      copy_padded(mdp_.probability + mdp_.first_outcome[pair], std::ssize(next),
                  &cache.probability[target], 1e-20);
    }
    return cache.ends;
  }

  /// Copies in fours, the last of which may overlap the one before, and adds `offset` to each.
  template <class From, class To>
  [[gnu::always_inline]] static void copy_padded(const From* from, Index count, To* to,
                                                 From offset) {
    std::fill_n(to + (count - 1) / 4 * 4, 4, To{0});
    if (count < 4) {
      for (Index i = 0; i < count; ++i) to[i] = static_cast<To>(from[i] + offset);
      return;
    }
    const auto four = [&](Index i) {
      const std::array block{
          static_cast<To>(from[i] + offset), static_cast<To>(from[i + 1] + offset),
          static_cast<To>(from[i + 2] + offset), static_cast<To>(from[i + 3] + offset)};
      std::memcpy(to + i, block.data(), sizeof block);
    };
    for (Index i = 0; i < count; i += 4) four(std::min(i, count - 4));
  }

  /// Σ p[i] x(i), in `Width` fours of running sums.
  template <Index Width, class Successor>
  [[gnu::always_inline]] static float sum_products(const float* p, Index count,
                                                   const Successor& x) {
    struct Sum {
      Float4 lanes;
    };
    std::array<Sum, Width> sums{};
    const auto terms = [&](Index i) {
      return Float4{p[i], p[i + 1], p[i + 2], p[i + 3]} *
             Float4{x(i), x(i + 1), x(i + 2), x(i + 3)};
    };
    Index i = 0;
    for (; Width > 1 && i + 4 * Width <= count; i += 4 * Width) {
      prefetch_element(p + i);
      for (Index k = 0; k < Width; ++k) sums[k].lanes += terms(i + 4 * k);
    }
    Float4 four = sums[0].lanes;
    for (Index k = 1; k < Width; ++k) four += sums[k].lanes;
    for (; i < count; i += 4) four += terms(i);
    return (four[0] + four[2]) + (four[1] + four[3]);
  }

  static void multiply_cached(const RowCache& cache, const float* x, float* product) {
    const State* next = cache.next.get();
    const float* p = cache.probability.get();
    for (const std::int32_t length : cache.lengths) {
      prefetch_element(next);
      prefetch_element(p);
      prefetch_element(next + 16);
      prefetch_element(p + 16);
      float sum = 0;
      if (length < 0) {
        sum = sum_products<4>(p, -length, [run = x + *next](Index i) { return run[i]; });
      } else if (length >= long_row_length) {
        sum = sum_products<4>(p, length, [x, next](Index i) { return x[next[i]]; });
      } else {
        sum = sum_products<1>(p, length, [x, next](Index i) { return x[next[i]]; });
      }
      *product++ = sum;
      next += std::abs(length);
      p += std::abs(length);
    }
  }

  void multiply_in_place(Index begin, Index end, const float* x, float* product) const {
    const Index last_fetching =
        fits_in_cache() ? begin : end - static_cast<Index>(prefetch_distance);
    for (Index s = begin; s < end; ++s) {
      double sum = 0;
      if (s < last_fetching) {
        policy_.for_each_pair(mdp_, s + prefetch_distance, [&](Index pair, double) {
          prefetch_element(mdp_.first_outcome + pair);
          mdp_.prefetch_row(pair);
        });
      }
      policy_.for_each_pair(mdp_, s, [&](Index pair, double share) {
        const auto next = mdp_.get_successors(pair);
        sum += share * sum_row<1>(
                           mdp_.probability + mdp_.first_outcome[pair], std::ssize(next),
                           [&](Index i) -> double { return x[next[i]]; }, 0)
                           .value;
      });
      product[s] = static_cast<float>(sum);
    }
  }

  const Mdp& mdp_;
  Index chunk_;
  Policy policy_{nullptr};
  bool ends_ = false;
  std::vector<RowCache> caches_;
};

}  // namespace planners
