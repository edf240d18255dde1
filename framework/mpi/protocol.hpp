// The messages between rank 0, the coordinator, and the worker ranks. Either side may restart at
// any time. That is safe because a block's outcome is deterministic: a duplicate is ignored, and a
// block that may have been lost is assigned again.
#pragma once

#include <cstdint>

#include "framework/mpi/communicator.hpp"
#include "framework/scheduling/serialization.hpp"

namespace rlhost::framework {

/// A message is its type, followed by the fields listed here.
enum class MessageType : std::int64_t {
  hello,         ///< From a worker rank that has just started.
  study_config,  ///< To a worker rank: an attempt id; the manifest's name, directory and text.
  ready,         ///< From an idle worker rank: its signature; the attempt id; its thread count.
  block,         ///< To a worker rank: a BlockId.
  outcome        ///< From a worker rank: its signature; a BlockId; a BlockOutcome.
};

template <class... Fields>
Message make_message(int rank, MessageType type, const Fields&... fields) {
  return {rank, serialize(type, fields...)};
}

}  // namespace rlhost::framework
