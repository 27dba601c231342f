// Telling a thread that is blocked from one that is merely kept off the CPU.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <cstddef>
#include <ctime>
#include <functional>
#include <optional>
#include <thread>

#include "core/stop.hpp"
#include "launchbench/readings.hpp"

namespace launchbench {

struct ThreadId {
  static ThreadId of_this_thread();
  [[nodiscard]] bool is_asleep() const;
  // How long it has been ready to run and not running, in all. Zero if Linux does not say.
  [[nodiscard]] Duration time_without_a_cpu() const;

  pid_t task = 0;
  clockid_t cpu_clock = 0;
};

// How long another thread has made no progress. Time counts only if that thread spent it spinning
// or asleep, and only if the caller was there to see it pass, which it is not while the whole
// process is paused.
class StallTimer {
 public:
  explicit StallTimer(ThreadId thread);

  // Poll this about once a millisecond, or faster.
  bool has_lasted(Duration patience);
  [[nodiscard]] bool saw_a_pause() const { return saw_a_pause_; }

 private:
  ThreadId thread_;
  Duration cpu_;
  Clock::time_point since_ = Clock::now();
  Clock::time_point polled_ = since_;
  int polls_ = 0;
  int polls_asleep_ = 0;
  bool saw_a_pause_ = false;
};

// Watches the thread that makes it. When that thread's progress stops for the patience, or on a
// request to stop, it notes the count and calls `release`, once, from a thread of its own.
class StallDetector {
 public:
  StallDetector(Duration patience, const Stop& stop, std::function<void()> release);

  void advance() noexcept { progress_.fetch_add(1, std::memory_order_relaxed); }
  [[nodiscard]] bool has_stalled() const noexcept { return stalled_; }
  // Ends its thread, and returns the progress at which the thread stalled, if it did.
  std::optional<std::size_t> finish();
  // Whether the whole process stood still at some time. Ask after finish().
  [[nodiscard]] bool saw_a_pause() const { return saw_a_pause_; }

 private:
  std::atomic<std::size_t> progress_{0};
  std::atomic<bool> stalled_{false};
  std::size_t stalled_at_ = 0;
  bool saw_a_pause_ = false;
  std::jthread thread_;
};

// Sleeps, unless the thread is asked to end first. False if it has been.
bool sleep_unless_ended(const std::stop_token& end, Duration length);

}  // namespace launchbench
