// The message channel, the watchdog and the thread pool, each without the rest of the framework.
#include <algorithm>
#include <latch>
#include <memory>
#include <mutex>
#include <random>
#include <set>
#include <thread>

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include "framework/base/thread_pool.hpp"
#include "framework/mpi/message_channel.hpp"
#include "framework/supervisor/watchdog.hpp"

namespace rlhost::framework {
namespace {

using namespace std::chrono_literals;

class MessageChannelTest : public ::testing::Test {
 protected:
  static constexpr std::size_t capacity = sizeof(RingBuffer::bytes);

  static std::string make_payload(std::size_t size, unsigned seed) {
    // The period is prime, so a shift by a power of two changes the bytes.
    std::string period(251, '\0');
    std::ranges::generate(period, std::minstd_rand(seed + 1));
    std::string payload;
    while (payload.size() < size) payload += period;
    return payload.substr(0, size);
  }

  /// Polls both ends, because the sender's receive() continues a partial send.
  Message transfer_message() {
    for (int poll = 0; poll < 100; ++poll) {
      EXPECT_FALSE(sender.receive());
      if (std::optional<Message> message = receiver.receive()) return *message;
    }
    return {-1, "no message arrived"};
  }

  std::unique_ptr<RingBuffer> forward = std::make_unique<RingBuffer>();
  std::unique_ptr<RingBuffer> backward = std::make_unique<RingBuffer>();
  MessageChannel sender{*backward, *forward}, receiver{*forward, *backward};
};

TEST_F(MessageChannelTest, KeepsTheOrderAndPeerOfQueuedMessages) {
  EXPECT_FALSE(receiver.receive());
  const std::vector<std::size_t> sizes{
      0, 1, 0, capacity - 17, capacity - 16, capacity, 3 * capacity + 1, 0};
  for (int i = 0; i < std::ssize(sizes); ++i) sender.send({i, make_payload(sizes[i], i)});
  for (int i = 0; i < std::ssize(sizes); ++i) {
    const Message message = transfer_message();
    EXPECT_EQ(message.peer, i);
    EXPECT_TRUE(message.bytes == make_payload(sizes[i], i)) << sizes[i];
  }
  EXPECT_FALSE(receiver.receive());
}

TEST_F(MessageChannelTest, AMessageMayWrapAroundAtAnyByte) {
  for (std::size_t remaining = 1; remaining < 40; ++remaining) {
    forward->read_count = forward->written_count = capacity - remaining;
    sender.send({7, "twenty bytes of text"});
    const Message message = transfer_message();
    EXPECT_EQ(message.peer, 7);
    EXPECT_EQ(message.bytes, "twenty bytes of text") << remaining;
  }
}

TEST_F(MessageChannelTest, TwoThreadsExchangeMessagesInBothDirections) {
  constexpr int message_count = 60;
  const auto get_payload = [](int index) { return make_payload(index * 9973UL, index); };
  std::atomic<bool> done = false;
  std::jthread echo([&] {
    for (; !done; std::this_thread::yield()) {
      if (std::optional<Message> message = receiver.receive()) receiver.send(std::move(*message));
    }
  });
  for (int i = 0; i < message_count; ++i) sender.send({i, get_payload(i)});
  for (int i = 0; i < message_count; std::this_thread::yield()) {
    const std::optional<Message> message = sender.receive();
    if (!message) continue;
    EXPECT_EQ(message->peer, i);
    EXPECT_TRUE(message->bytes == get_payload(i)) << i;
    ++i;
  }
  done = true;
}

/// The clock is simulated, so these tests measure no time.
class WatchdogTest : public ::testing::Test {
 protected:
  static constexpr auto period = 50ms;

  /// Polls for `duration` or until a timeout, and calls `before_poll` each time.
  std::optional<Watchdog::Timeout> poll_for(
      Watchdog& watchdog, std::chrono::milliseconds duration,
      const std::function<void()>& before_poll = [] {}) {
    for (const auto end = now + duration; now < end;) {
      before_poll();
      if (const auto timeout = watchdog.poll(threads, now += period)) return timeout;
    }
    return std::nullopt;
  }
  void start_call(std::size_t thread, CallKind kind) {
    threads[thread].call_tag = make_call_tag(5, kind);
  }

  std::array<ThreadActivity, 3> threads{};
  Watchdog::Clock::time_point now{};
};

TEST_F(WatchdogTest, ReportsTheStalledThreadAfterTheTimeout) {
  Watchdog watchdog(2, now);
  start_call(1, CallKind::act);
  const auto keep_stepping = [&] { start_call(0, CallKind::step); };
  EXPECT_FALSE(poll_for(watchdog, 2s, keep_stepping));
  const auto timeout = poll_for(watchdog, 2 * period, keep_stepping).value_or(Watchdog::Timeout{});
  EXPECT_EQ(timeout.thread, &threads[1]);
  EXPECT_EQ(timeout.seconds, 2);
  EXPECT_EQ(get_plugin_id(threads[1].call_tag), 5U);
  EXPECT_EQ(get_call_kind(threads[1].call_tag), CallKind::act);
}

TEST_F(WatchdogTest, EachCallRestartsTheTimeout) {
  Watchdog watchdog(2, now);
  for (int call = 0; call < 5; ++call) {
    start_call(0, CallKind::step);
    EXPECT_FALSE(poll_for(watchdog, 1900ms));
  }
}

TEST_F(WatchdogTest, ANestedCallRestartsTheOuterTimeout) {
  Watchdog watchdog(2, now);
  start_call(0, CallKind::act);
  EXPECT_FALSE(poll_for(
      watchdog, 10s, [&] { const PluginCallScope scope(6, CallKind::step, threads[0].call_tag); }));
  EXPECT_TRUE(poll_for(watchdog, 3s));
}

// docs/long-studies.md states these defaults.
TEST_F(WatchdogTest, DefaultTimeoutsDependOnTheCall) {
  for (const auto& [kind, seconds] :
       {std::pair{CallKind::load, 20s}, {CallKind::step, 300s}, {CallKind::limited_plan, 300s}}) {
    Watchdog watchdog(std::nullopt, now);
    start_call(0, kind);
    EXPECT_FALSE(poll_for(watchdog, seconds));
    EXPECT_TRUE(poll_for(watchdog, 3 * period));
  }
  for (const CallKind kind :
       {CallKind::none, CallKind::configure, CallKind::model, CallKind::plan}) {
    Watchdog watchdog(std::nullopt, now);
    start_call(0, kind);
    EXPECT_FALSE(poll_for(watchdog, 1000s));
  }
}

TEST_F(WatchdogTest, AnExplicitTimeoutCoversPlanningAndZeroDisablesIt) {
  start_call(0, CallKind::plan);
  Watchdog limited(1, now);
  EXPECT_TRUE(poll_for(limited, 2s));
  start_call(0, CallKind::step);
  Watchdog unlimited(0, now);
  EXPECT_FALSE(poll_for(unlimited, 1000s));
}

TEST_F(WatchdogTest, ASuspendedCommandDoesNotTimeOut) {
  Watchdog watchdog(2, now);
  start_call(0, CallKind::step);
  EXPECT_FALSE(poll_for(watchdog, 1s));
  now += 1h;
  EXPECT_FALSE(poll_for(watchdog, 500ms));
  EXPECT_TRUE(poll_for(watchdog, 1s));
}

template <class Function>
void run_parallel(int thread_count, std::int64_t count, Function function) {
  parallel_for(
      thread_count, count, [](void* data, std::int64_t i) { (*static_cast<Function*>(data))(i); },
      &function);
}

bool visits_each_index_once(int thread_count, std::int64_t count) {
  std::vector<std::atomic<int>> visits(count);
  run_parallel(thread_count, count, [&](std::int64_t i) { ++visits[i]; });
  return std::ranges::all_of(visits, [](int visit_count) { return visit_count == 1; });
}

/// Deadlocks, until CTest's timeout, unless that many threads run concurrently.
void synchronise_threads(int thread_count) {
  std::latch all_started(thread_count);
  run_parallel(thread_count, thread_count, [&](std::int64_t) { all_started.arrive_and_wait(); });
}

TEST(ThreadPool, VisitsEachIndexOnce) {
  for (const int thread_count : {1, 2, 3, 8}) {
    for (const std::int64_t count : {0, 1, 2, 7, 8, 9, 10'000})
      EXPECT_TRUE(visits_each_index_once(thread_count, count)) << thread_count << ' ' << count;
  }
}

TEST(ThreadPool, UsesNoMoreThreadsThanRequested) {
  synchronise_threads(8);
  for (const int thread_count : {1, 3}) {
    std::mutex mutex;
    std::set<std::thread::id> ids{std::this_thread::get_id()};
    run_parallel(thread_count, 100, [&](std::int64_t) {
      std::this_thread::sleep_for(200us);
      const std::lock_guard lock(mutex);
      ids.insert(std::this_thread::get_id());
    });
    EXPECT_LE(std::ssize(ids), thread_count);
  }
}

TEST(ThreadPool, WakesSleepingThreadsAndWaitsForThem) {
  synchronise_threads(4);
  std::this_thread::sleep_for(20ms);
  const auto caller = std::this_thread::get_id();
  std::latch all_started(4);
  std::atomic<int> finished_count = 0;
  run_parallel(4, 4, [&](std::int64_t) {
    all_started.arrive_and_wait();
    if (std::this_thread::get_id() != caller) std::this_thread::sleep_for(20ms);
    ++finished_count;
  });
  EXPECT_EQ(finished_count, 4);
}

TEST(ThreadPool, ANestedLoopRunsOnItsCaller) {
  std::atomic<int> local_count = 0;
  run_parallel(4, 16, [&](std::int64_t) {
    const auto caller = std::this_thread::get_id();
    run_parallel(4, 16, [&](std::int64_t) { local_count += std::this_thread::get_id() == caller; });
  });
  EXPECT_EQ(local_count, 16 * 16);
}

TEST(ThreadPool, ServesConcurrentCallers) {
  std::vector<std::jthread> callers;
  for (int i = 0; i < 3; ++i) {
    callers.emplace_back([] {
      for (int loop = 0; loop < 500; ++loop) ASSERT_TRUE(visits_each_index_once(3, loop % 20));
    });
  }
}

TEST(ThreadPool, AForkedProcessStartsItsOwnThreads) {
  synchronise_threads(2);
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    synchronise_threads(2);
    _exit(0);
  }
  int status = -1;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0);
}

}  // namespace
}  // namespace rlhost::framework
