#include "framework/mpi/message_channel.hpp"

#include <cstring>
#include <utility>

namespace rlhost::framework {
namespace {

/// Returns the number of bytes written, which is limited by the contiguous free space.
std::size_t write_to_ring(RingBuffer& ring, std::string_view bytes) {
  const std::size_t offset = ring.written_count % ring.bytes.size();
  const std::size_t free_size = ring.bytes.size() - (ring.written_count - ring.read_count);
  const std::size_t count =
      bytes.copy(&ring.bytes[offset], std::min(free_size, ring.bytes.size() - offset));
  ring.written_count += count;
  return count;
}

/// Appends to `bytes` until it has `size` bytes. Returns false if the ring is exhausted first.
bool read_from_ring(RingBuffer& ring, std::string& bytes, std::size_t size) {
  while (bytes.size() < size && ring.written_count != ring.read_count) {
    const std::size_t offset = ring.read_count % ring.bytes.size();
    const std::size_t count = std::min<std::size_t>(
        {size - bytes.size(), ring.written_count - ring.read_count, ring.bytes.size() - offset});
    bytes.append(&ring.bytes[offset], count);
    ring.read_count += count;
  }
  return bytes.size() == size;
}

}  // namespace

void MessageChannel::send(Message message) {
  const Header header{message.peer, message.bytes.size()};
  unsent_.emplace_back(reinterpret_cast<const char*>(&header), sizeof header);
  if (header.size > 0) unsent_.push_back(std::move(message.bytes));
  flush();
}

void MessageChannel::flush() {
  while (!unsent_.empty()) {
    const std::string_view chunk = unsent_.front();
    const std::size_t count = write_to_ring(*out_, chunk.substr(sent_size_));
    if (count == 0) return;
    sent_size_ += count;
    if (sent_size_ < chunk.size()) continue;
    unsent_.pop_front();
    sent_size_ = 0;
  }
}

std::optional<Message> MessageChannel::receive() {
  flush();
  Header header{};
  if (!read_from_ring(*in_, header_, sizeof header)) return std::nullopt;
  std::memcpy(&header, header_.data(), sizeof header);
  if (!read_from_ring(*in_, body_, header.size)) return std::nullopt;
  header_.clear();
  return Message{static_cast<int>(header.peer), std::exchange(body_, {})};
}

}  // namespace rlhost::framework
