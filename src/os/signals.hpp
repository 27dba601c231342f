#pragma once

#include <atomic>
#include <csignal>
#include <functional>
#include <map>
#include <thread>

#include "core/stop.hpp"

namespace launchbench {

inline constexpr int exit_signal_base = 128;

// While it lives, SIGINT, SIGTERM and SIGHUP request the stop, and a write to a closed pipe or past
// a size limit is an error instead of death. As a last resort, against a driver that hangs or a
// pipe that nobody reads, the process exits 1.5 s after the signal.
class SignalHandlers {
 public:
  explicit SignalHandlers(Stop& stop);
  ~SignalHandlers();
  SignalHandlers(const SignalHandlers&) = delete;
  SignalHandlers& operator=(const SignalHandlers&) = delete;

  // Puts off the last resort while results are on their way to a file, here or in a child.
  void put_off_exit(bool put_off) noexcept { put_off_ = put_off; }

 private:
  static void on_signal(int number);
  static void on_alarm(int number);

  Stop& stop_;
  std::atomic<bool> put_off_{false};
  std::atomic<int> alarms_{0};
  std::map<int, struct sigaction> earlier_;
};

// In the calling thread, while it lives. A thread that is started meanwhile never takes a signal.
class SignalsBlocked {
 public:
  SignalsBlocked() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &earlier_);
  }
  ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &earlier_, nullptr); }
  SignalsBlocked(const SignalsBlocked&) = delete;
  SignalsBlocked& operator=(const SignalsBlocked&) = delete;

 private:
  sigset_t earlier_{};
};

// A thread that is stuck in a CUDA call can't see a request to stop. If this is still alive a
// second after one, it calls `save` from a thread of its own, and ends the process.
class ShutdownTimer {
 public:
  ShutdownTimer(const Stop& stop, std::function<void()> save);

 private:
  std::jthread thread_;
};

}  // namespace launchbench
