#include "os/stall.hpp"

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <sstream>
#include <string>

#include "launchbench/detail.hpp"
#include "os/system.hpp"

namespace launchbench {
namespace {

using namespace std::chrono_literals;

std::string task_file(pid_t task, const char* name) {
  return first_line("/proc/self/task/" + std::to_string(task) + "/" + name).value_or("");
}

}  // namespace

ThreadId ThreadId::of_this_thread() {
  ThreadId id{.task = static_cast<pid_t>(syscall(SYS_gettid))};  // glibc 2.28 has no gettid()
  pthread_getcpuclockid(pthread_self(), &id.cpu_clock);
  return id;
}

bool ThreadId::is_asleep() const {
  // "ID (NAME) STATE ...", where the name may hold brackets.
  const std::string stat = task_file(task, "stat");
  const std::size_t name_end = stat.rfind(") ");
  return name_end != std::string::npos && stat[name_end + 2] == 'S';
}

Duration ThreadId::time_without_a_cpu() const {
  double running = 0;
  double waiting = 0;
  std::istringstream(task_file(task, "schedstat")) >> running >> waiting;
  return Duration(waiting);
}

StallTimer::StallTimer(ThreadId thread)
    : thread_(thread), cpu_(detail::cpu_time(thread.cpu_clock)) {}

bool StallTimer::has_lasted(Duration patience) {
  const auto now = Clock::now();
  if (now - std::exchange(polled_, now) > 200ms) {
    *this = StallTimer(thread_);
    saw_a_pause_ = true;
    return false;
  }
  ++polls_;
  if (thread_.is_asleep()) ++polls_asleep_;
  const Duration length = now - since_;
  if (length < patience || polls_ < std::clamp(patience / 3ms, 3.0, 10.0)) return false;
  // A spin that yields gets almost no CPU on an overloaded host, hence the last case.
  return detail::cpu_time(thread_.cpu_clock) - cpu_ >= patience / 3 || polls_asleep_ * 2 > polls_ ||
         length >= patience + 200ms;
}

StallDetector::StallDetector(Duration patience, const Stop& stop, std::function<void()> release) {
  const ThreadId watched = ThreadId::of_this_thread();
  thread_ = std::jthread([this, patience, &stop, watched, timer = StallTimer(watched),
                          release = std::move(release)](const std::stop_token& end) mutable {
    std::size_t seen = 0;
    // Its last look comes after the request to end, since a pause can come before it has started.
    for (bool goes_on = true; goes_on;) {
      goes_on = sleep_unless_ended(end, 1ms);
      const bool stalled = timer.has_lasted(patience);
      saw_a_pause_ = saw_a_pause_ || timer.saw_a_pause();
      if (const std::size_t now = progress_; now != seen && !stop.requested()) {
        seen = now;
        timer = StallTimer(watched);
      } else if ((stalled || stop.requested()) && !end.stop_requested()) {
        stalled_at_ = seen;
        stalled_ = true;
        release();
        return;
      }
    }
  });
}

std::optional<std::size_t> StallDetector::finish() {
  thread_.request_stop();
  if (thread_.joinable()) thread_.join();
  return stalled_ ? std::optional(stalled_at_) : std::nullopt;
}

bool sleep_unless_ended(const std::stop_token& end, Duration length) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  return !std::condition_variable_any().wait_for(
      lock, end, std::chrono::ceil<Clock::duration>(length), [&] { return end.stop_requested(); });
}

}  // namespace launchbench
