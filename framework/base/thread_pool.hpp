// The thread pool that implements rlhost_host.parallel_for.
#pragma once

#include <cstdint>

namespace rlhost::framework {

/// Calls work(data, i) for each i in [0, count) on up to `threads` threads, including the caller. A
/// concurrent or nested call runs serially on its caller. `work` must not throw.
void parallel_for(int threads, std::int64_t count, void (*work)(void*, std::int64_t), void* data);

}  // namespace rlhost::framework
