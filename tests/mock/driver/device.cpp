#include "device.hpp"

#include <pthread.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <csignal>
#include <cstdlib>

namespace mock {
namespace {

using std::chrono::nanoseconds;

constexpr Time never = INT64_MAX;
constexpr Time poll_period = 200'000;
constexpr Time oversleep = 100'000;

struct Device {
  std::mutex mutex;
  std::vector<Stream*> busy;
  long touching_host = 0;
  std::condition_variable woken;
  bool has_thread = false;
};

// Never destroyed, since threads may make calls while the program exits.
Device& device() {
  static auto* const instance = new Device;
  return *instance;
}

// Null if it has ended the stream's first operation, and else when to look again.
std::optional<Time> end_first(Stream& stream, Time time) {
  const Operation& first = stream.queue.front();
  const Time start = std::max(first.queued, stream.free_at + first.gap);
  std::optional<Time> end = start + first.length;
  if (*end > time) return end;
  if (first.finish) end = first.finish(start, time);
  if (!end) return first.touches_host ? time + poll_period : never;
  stream.free_at = *end;
  stream.places -= first.takes_a_place ? 1 : 0;
  device().touching_host -= first.touches_host ? 1 : 0;
  stream.queue.pop_front();
  return std::nullopt;
}

void proceed_between_calls() {
  pthread_setname_np(pthread_self(), "mock-gpu");
  std::unique_lock lock(device().mutex);
  while (true) {
    device().woken.wait(lock, [] { return device().touching_host > 0; });
    lock.unlock();
    std::this_thread::sleep_for(nanoseconds(poll_period - oversleep));
    lock.lock();
    advance();
  }
}

void wake_thread() {
  device().woken.notify_one();
  if (device().has_thread) return;
  device().has_thread = true;
  sigset_t all;
  sigset_t earlier;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &earlier);
  std::thread(proceed_between_calls).detach();
  pthread_sigmask(SIG_SETMASK, &earlier, nullptr);
}

}  // namespace

Time now() { return nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count(); }

long setting(const char* name, long otherwise) {
  const char* value = std::getenv(name);
  return value != nullptr ? std::strtol(value, nullptr, 10) : otherwise;
}

std::mutex& device_mutex() { return device().mutex; }

Time advance() {
  std::vector<Stream*>& busy = device().busy;
  const Time time = now();
  Time due = never;
  // What ends in one stream may free another.
  for (bool has_moved = true; has_moved;) {
    has_moved = false;
    due = never;
    for (Stream* stream : busy) {
      std::optional<Time> next;
      while (!stream->queue.empty() && !(next = end_first(*stream, time))) has_moved = true;
      due = std::min(due, next.value_or(never));
    }
  }
  std::erase_if(busy, [](const Stream* stream) { return stream->queue.empty(); });
  return due;
}

void enqueue(Stream& stream, Operation operation) {
  operation.queued = now();
  stream.earliest_end =
      std::max(operation.queued, stream.earliest_end + operation.gap) + operation.length;
  stream.places += operation.takes_a_place ? 1 : 0;
  if (operation.touches_host && device().touching_host++ == 0) wake_thread();
  if (stream.queue.empty()) device().busy.push_back(&stream);
  stream.queue.push_back(std::move(operation));
}

void wait_until(const std::function<bool()>& is_done, Time not_before) {
  for (Time due = advance(); !is_done(); due = advance()) {
    const Time until = std::max(not_before, std::min(due, now() + (10 * poll_period)));
    device().mutex.unlock();
    if (const Time left = until - now(); left > oversleep) {
      std::this_thread::sleep_for(nanoseconds(left - oversleep));
    } else {
      while (now() < until) {
      }
    }
    device().mutex.lock();
  }
}

}  // namespace mock
