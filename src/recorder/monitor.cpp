#include "recorder/monitor.hpp"

#include <fcntl.h>
#include <semaphore.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>

#include "recorder/gates/long_gate.hpp"
#include "recorder/gates/short_gate.hpp"
#include "recorder/process.hpp"
#include "recorder/stacks/python_frames.hpp"
#include "recorder/wrapping/wrappers.hpp"

namespace launchbench::recorder {
namespace {

// A shorter time between calls is taken for a framework's dispatch, and is not looked into.
constexpr std::int64_t least_pause_ns = 50'000;

struct Monitor {
  std::atomic<bool> is_started;
  std::atomic<bool> is_asleep;
  sem_t alarm;
};
Mapped<Monitor> monitor;

bool is_pausing(const Thread& thread, std::int64_t now) {
  return !thread.is_in_call && now - thread.last_call_end > least_pause_ns;
}

bool is_asleep(pid_t tid) {
  std::array<char, 128> text{};
  snprintf(text.data(), text.size(), "/proc/self/task/%d/stat", tid);
  const int file = open(text.data(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return false;
  text = {};
  // NOLINTNEXTLINE(clang-analyzer-unix.BlockInCriticalSection): no lock is held
  const bool was_read = read(file, text.data(), text.size() - 2) > 0;
  close(file);
  const char* name_end = was_read ? strrchr(text.data(), ')') : nullptr;
  return name_end != nullptr && (name_end[2] == 'S' || name_end[2] == 'D');
}

// The host sleeps only if all the threads that launch do. A worker that has made the last launch
// may be idle while another of them holds up the next.
const Thread* awake_launcher(const Thread& lead, std::int64_t now) {
  for (const Thread& each : threads_so_far()) {
    if (&each == &lead || !each.is_taken || each.launches == 0) continue;
    if (launches_much(each.launches, lead.launches) && is_pausing(each, now) &&
        !is_asleep(each.tid))
      return &each;
  }
  return nullptr;
}

void sample_pause(Thread& own, std::int64_t since) {
  const Thread* lead = process.lead;
  const Thread* launcher = process.launcher;
  const std::int64_t now = process.now();
  if (lead == nullptr || !lead->is_taken || !is_pausing(*lead, now)) return;
  if (launcher != nullptr && !is_pausing(*launcher, now)) return;
  const Thread* awake = is_asleep(lead->tid) ? awake_launcher(*lead, now) : lead;
  const Thread& cause = awake != nullptr ? *awake : *lead;
  const Word state = cause.python_state;
  const Id stack = other_python_stack(state);
  const unsigned flags =
      (awake == nullptr ? flag::asleep : 0) | (is_collecting(state) ? flag::collecting : 0);
  if (!is_pausing(*lead, now) || !is_pausing(cause, now)) return;  // It has made a call meanwhile.
  Record record{};
  record.begin = since;
  record.end = now;
  record.stack = stack;
  record.kind = Kind::pause;
  record.flags = static_cast<std::uint8_t>(flags);
  own.write(record);
}

bool has_lost_its_watcher() {
  return process.map_for_watcher != nullptr &&
         (process.shared().is_unwanted || (kill(process.watcher, 0) != 0 && errno == ESRCH));
}

bool has_duties() { return process.is_holding || process.wants(Feature::samples); }

void* run_monitor(void* argument) {
  Monitor& state = *static_cast<Monitor*>(argument);
  pthread_setname_np(pthread_self(), "launchbench");
  const Unrecorded unrecorded;
  Word random = 1;
  for (std::int64_t last = process.now(), idle_turns = 0;; last = process.now()) {
    // A varying period can't fall into step with the program's.
    random = mix(random, 1);
    usleep(static_cast<useconds_t>(600 + (random % 700)));
    if (process.is_holding) open_if_forgotten();
    if (Thread* own = process.wants(Feature::samples) ? this_thread() : nullptr) {
      collect_samples(*own);
      sample_pause(*own, last);
      if (has_lost_its_watcher()) stop_for_the_watcher();
    }
    idle_turns = has_duties() ? 0 : idle_turns + 1;
    if (idle_turns < 3) continue;
    state.is_asleep = true;
    if (!has_duties()) sem_wait(&state.alarm);
    state.is_asleep = false;
  }
}

}  // namespace

void wake_monitor() {
  Monitor* state = monitor.get();
  if (state == nullptr) return;
  if (state->is_started.exchange(true)) {
    if (state->is_asleep) sem_post(&state->alarm);
    return;
  }
  sem_init(&state->alarm, 0, 0);
  // The program's signals must go to its own threads.
  sigset_t all;
  sigset_t earlier;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &earlier);
  if (pthread_t thread{}; pthread_create(&thread, nullptr, run_monitor, state) == 0) {
    pthread_detach(thread);
  }
  pthread_sigmask(SIG_SETMASK, &earlier, nullptr);
}

void collect_samples_now() {
  if (process.memory == nullptr || !process.wants(Feature::samples)) return;
  if (Thread* own = this_thread()) collect_samples(*own);
}

void stop_for_the_watcher() {
  if (process.map_for_watcher == nullptr) return;
  process.map_for_watcher = nullptr;
  for (const Feature each : {Feature::calls, Feature::stacks, Feature::samples}) want(each, false);
}

}  // namespace launchbench::recorder
