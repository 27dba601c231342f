#include "recording/recording.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <utility>

#include "launchbench/detail.hpp"

namespace launchbench {

using namespace std::chrono_literals;

[[gnu::weak]] bool detail::leaves_the_driver_unwrapped() { return false; }

const recorder::Api& the_recorder() {
  static const recorder::Api* const found = [] {
    void* preloaded = dlsym(RTLD_DEFAULT, recorder::preloaded_api);
    return preloaded != nullptr ? reinterpret_cast<const recorder::Api* (*)()>(preloaded)()
                                : &recorder::own_api;
  }();
  return *found;
}

const recorder::Shared& attach_recorder() {
  if (const char* failure = the_recorder().attach()) throw NotRecorded(failure);
  const recorder::Shared* shared = the_recorder().open();
  if (shared == nullptr) throw NotRecorded("there is no memory for the records");
  if (const std::string warning = take_warning_of_the_heap(); !warning.empty())
    fmt::print(stderr, "warning: {}\n", warning);
  return *shared;
}

std::string take_warning_of_the_heap() {
  static std::atomic<bool> is_taken;
  const char* function = the_recorder().function_on_the_heap();
  if (function == nullptr || is_taken.exchange(true)) return "";
  return fmt::format(
      "launchbench may miss calls: before it was loaded, a library put the address of {} on the "
      "heap. Import or load launchbench before anything uses CUDA.",
      function);
}

namespace {

// Before the program's own initialisers, so that wherever it keeps what it looks up, that is a
// wrapper. A failure is reported when something needs the recorder.
[[gnu::constructor(101)]] void attach_on_loading() {
  if (!detail::leaves_the_driver_unwrapped()) the_recorder().attach();
}

}  // namespace

struct Recording::Drain {
  Drain(const Log& log_to_read, Consumer consumer)
      : log(log_to_read), consume(std::move(consumer)) {}

  // With the mutex held.
  void empty_the_rings() {
    const auto first = std::ssize(records);
    reader.drain(records);
    const auto found =
        std::ranges::find(records.begin() + first, records.end(), Kind::unknown, &Record::kind);
    if (found != records.end()) unknown_call = log.call_of(*found);
    if (!consume) return;
    sort_by_end(records);
    consume(records);
    records.clear();
  }

  void run(const std::stop_token& end) {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, nullptr);
    pthread_setname_np(pthread_self(), "launchbench");
    std::unique_lock lock(mutex);
    while (!woken.wait_for(lock, end, 10ms, [&] { return end.stop_requested(); }))
      empty_the_rings();
  }

  void check() const {
    if (const char* cause = the_recorder().blind_spot()) throw NotRecorded(cause);
    if (!unknown_call.empty()) {
      throw NotRecorded(fmt::format(
          "the program called {}, which this version of launchbench does not know", unknown_call));
    }
    if (reader.lost() > 0) {
      throw NotRecorded(fmt::format(
          "{} calls were lost, because they came faster than they could be read, or from more than "
          "{} threads",
          reader.lost(), log.shared().rings.size()));
    }
  }

  const Log& log;
  Consumer consume;
  Reader reader{log.shared(), Reader::From::now};
  std::vector<Record> records;
  std::string unknown_call;
  std::mutex mutex;
  std::condition_variable_any woken;
  std::jthread thread{[this](const std::stop_token& end) { run(end); }};
};

Recording::Recording(Consumer consume)
    : drain_(std::make_unique<Drain>(log_, std::move(consume))) {}

Recording::~Recording() {
  // A forked child has neither the thread nor the memory.
  if (is_in_a_child()) (void)drain_.release();  // NOLINT(bugprone-unused-return-value)
}

std::vector<Record> Recording::take() {
  std::vector<Record> taken;
  settle([&] { taken.swap(drain_->records); });
  sort_by_end(taken);
  return taken;
}

void Recording::settle(const std::function<void()>& use) {
  const std::scoped_lock lock(drain_->mutex);
  drain_->empty_the_rings();
  drain_->check();
  use();
}

}  // namespace launchbench
