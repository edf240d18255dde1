// Records each thread's plugin call and work item where a supervisor can read them after a crash.
#pragma once

#include <atomic>
#include <cstdint>
#include <string>

namespace rlhost::framework {

/// Identifies a plugin's library or type by its registered name; 0 is none.
using PluginId = std::uint32_t;
PluginId register_plugin_name(const std::string& name);
std::string get_plugin_name(PluginId plugin_id);

/// `configure`, `model` and `plan` scale with the problem, so they have no default timeout.
enum class CallKind : std::uint8_t {
  none,
  configure,
  model,
  plan,
  load,
  create,
  reset,
  step,
  act,
  learn,
  inspect,
  release,
  limited_plan  ///< A `plan` with a small `work_limit`.
};

/// A PluginId and a CallKind in one word. The watchdog sets `observed_bit`, and every new tag
/// clears it, so a bit that stays set means that the thread is still in the same call.
using ActiveCallTag = std::uint32_t;
inline constexpr ActiveCallTag observed_bit = 1U << 31;
constexpr ActiveCallTag make_call_tag(PluginId plugin_id, CallKind kind) {
  return plugin_id << 8 | static_cast<ActiveCallTag>(kind);
}
constexpr PluginId get_plugin_id(ActiveCallTag tag) { return (tag & ~observed_bit) >> 8; }
constexpr CallKind get_call_kind(ActiveCallTag tag) { return static_cast<CallKind>(tag & 0xFF); }

/// For example "the agent sarsa of td.so crashed in act", where `cause` is "crashed".
std::string format_crash_message(ActiveCallTag tag, const std::string& cause);

using CallTagSlot = std::atomic<ActiveCallTag>;
CallTagSlot& get_thread_call_tag();

/// Tags a plugin call for its lifetime. A hot loop passes `slot` to avoid the thread-local lookup.
class PluginCallScope {
 public:
  PluginCallScope(PluginId plugin_id, CallKind kind, CallTagSlot& slot = get_thread_call_tag())
      : slot_(slot) {
    slot_.store(make_call_tag(plugin_id, kind), std::memory_order_relaxed);
  }
  PluginCallScope(const PluginCallScope&) = delete;
  PluginCallScope& operator=(const PluginCallScope&) = delete;
  ~PluginCallScope() { slot_.store(outer_, std::memory_order_relaxed); }

 private:
  CallTagSlot& slot_;
  ActiveCallTag outer_ = slot_.load(std::memory_order_relaxed) & ~observed_bit;
};

/// The last three are grading, which is nested in one of the others.
enum class WorkStage : std::int64_t {
  none,
  configure,
  prepare,
  runs,
  single_run,
  configure_grader,
  prepare_grader,
  grade_run
};

/// The part of a study that a thread is working on.
struct WorkItem {
  WorkStage stage;
  std::uint64_t job_id;
  std::int64_t first_run = 0, run_count = 0;
};

/// Sets the thread's work item for its lifetime, and then restores the outer one.
class WorkItemScope {
 public:
  explicit WorkItemScope(const WorkItem& work);
  WorkItemScope(const WorkItemScope&) = delete;
  WorkItemScope& operator=(const WorkItemScope&) = delete;
  ~WorkItemScope();

 private:
  WorkItem outer_;
};

}  // namespace rlhost::framework
