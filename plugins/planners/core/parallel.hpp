// Parallel reduction and prefetching, for loops over a model.
#pragma once

#include <rlhost/host.hpp>

#include "types.hpp"

namespace planners {

/// The elements of a vector that a thread takes at a time.
inline constexpr Index vector_chunk_size = 1 << 14;
/// How many scattered rows ahead a loop prefetches.
inline constexpr std::size_t prefetch_distance = 24;
/// How many elements ahead it prefetches in an array that it reads in order. Gathers between the
/// reads leave the processor's own prefetcher behind, and this halves the time of a sweep.
inline constexpr Index stream_distance = 384;

/// The element need not exist.
template <class T>
[[gnu::always_inline]] inline void prefetch_element(const T* array, Index i = stream_distance) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  __builtin_prefetch(
      reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(array) + i * sizeof(T)));
  // Without this, GCC removes any function or loop that only prefetches.
  __asm__ volatile("");
}

/// Merges what work(begin, end) returns for each chunk of 0..count, in their order.
template <class Work>
auto parallel_reduce(const rlhost::Host& host, Index count, Index chunk, const Work& work) {
  host.check_interrupt();
  if (count <= chunk) return work(Index{0}, count);
  std::vector<decltype(work(count, count))> parts((count + chunk - 1) / chunk);
  host.parallel_for(count, chunk,
                    [&](Index begin, Index end) { parts[begin / chunk] = work(begin, end); });
  for (std::size_t i = 1; i < parts.size(); ++i) parts[0].merge(parts[i]);
  return parts[0];
}

}  // namespace planners
