// The command that is watched. Unlike a Subprocess, it runs on if this process dies.
#pragma once

#include <sys/types.h>

#include <csignal>
#include <map>
#include <string>
#include <vector>

#include "launchbench/readings.hpp"

namespace launchbench {

class WatchedProgram {
 public:
  // Call it before there is a second thread. From then on this process has its signals blocked,
  // but for the two with which a terminal stops a job in the background.
  WatchedProgram(std::vector<std::string> command,
                 const std::map<std::string, std::string>& variables);

  // False if it could not be executed, which has been said.
  [[nodiscard]] bool has_started() const { return has_started_; }
  [[nodiscard]] pid_t pid() const { return pid_; }
  [[nodiscard]] Clock::time_point start() const { return start_; }

  // It is reaped only by exit_status, so its id can't pass to another process before.
  [[nodiscard]] bool has_ended() const { return ending().si_pid != 0; }
  [[nodiscard]] bool has_failed() const { return ending().si_status != 0; }
  // Whether it ended within about that time.
  [[nodiscard]] bool wait(std::chrono::nanoseconds patience) const;
  // Or 0.
  [[nodiscard]] int fatal_signal() const;
  // Waits for it. If a signal ended it, the same one ends this process.
  [[nodiscard]] int exit_status() const;

 private:
  [[nodiscard]] siginfo_t ending() const;

  Clock::time_point start_ = Clock::now();
  pid_t pid_ = 0;
  bool has_started_ = false;
};

// Every signal that WatchedProgram blocks.
sigset_t programs_signals();

// Unblocks one of those for a moment.
void deliver_if_pending(int signal);

}  // namespace launchbench
