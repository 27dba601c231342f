// Passes on to the program each signal that is sent to the watcher, so that it arrives once.
#pragma once

#include <thread>

#include "app/watch/program.hpp"
#include "os/descriptor.hpp"

namespace launchbench {

// A signal for the whole process group, such as Ctrl-C or a scheduler's, reaches the program by
// itself. Linux does not say whether a signal was of that kind, so an idle process in the same
// group, the witness, is asked whether it got the signal too.
class SignalForwarder {
 public:
  // Call it before there is a second thread.
  explicit SignalForwarder(const WatchedProgram& program);
  ~SignalForwarder();
  SignalForwarder(const SignalForwarder&) = delete;
  SignalForwarder& operator=(const SignalForwarder&) = delete;

 private:
  void run(const std::stop_token& end) const;
  void pass_on(int signal) const;
  [[nodiscard]] bool reached_the_program(int signal) const;

  const WatchedProgram& program_;
  Descriptor to_witness_;
  pid_t witness_ = -1;
  std::jthread thread_;
};

}  // namespace launchbench
