// Messages between a worker and its supervisor, which forwards them to and from other ranks.
#pragma once

#include <chrono>
#include <deque>
#include <optional>
#include <string>

#include "framework/mpi/communicator.hpp"
#include "framework/worker_state/shared_state.hpp"

namespace rlhost::framework {

/// One endpoint of the channel. It is non-blocking and not thread-safe.
class MessageChannel {
 public:
  static constexpr std::chrono::microseconds poll_period{2000};

  MessageChannel(RingBuffer& in, RingBuffer& out) : in_(&in), out_(&out) {}

  void send(Message message);
  /// Also resumes sending the data that did not fit in the ring buffer.
  std::optional<Message> receive();

 private:
  struct Header {
    std::int64_t peer;
    std::size_t size;
  };
  void flush();

  RingBuffer* in_;
  RingBuffer* out_;
  std::deque<std::string> unsent_;
  std::size_t sent_size_ = 0;  // The bytes of unsent_.front() that are already sent.
  std::string header_, body_;  // The received part of the next message.
};

}  // namespace rlhost::framework
