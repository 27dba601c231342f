#include "app/watch/signal_forwarder.hpp"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <vector>

namespace launchbench {
namespace {

// `pkill launchbench` must not reach the witness, or the signal would be taken for the group's.
void rename_as_witness() {
  std::ifstream file("/proc/self/cmdline");
  const std::string line(std::istreambuf_iterator<char>(file), {});
  const std::string name = "signal-witness";
  if (line.empty()) return;
  std::memset(program_invocation_name, 0, line.size());
  name.copy(program_invocation_name, line.size() - 1);
  prctl(PR_SET_NAME, name.c_str());
}

void close_all_but(int kept) {
  std::vector<int> numbers;
  std::error_code error;
  for (const auto& each : std::filesystem::directory_iterator("/proc/self/fd", error)) {
    numbers.push_back(std::stoi(each.path().filename()));
  }
  for (const int number : numbers) {
    if (number != kept) close(number);
  }
}

[[noreturn]] void act_as_witness(int link) {
  close_all_but(link);
  rename_as_witness();
  for (int signal = 0; read(link, &signal, sizeof signal) > 0;) {
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, signal);
    const timespec patience{0, 20'000'000};  // for a sender that takes the processes one by one
    const int answer = sigtimedwait(&one, nullptr, &patience) == signal ? signal : 0;
    send(link, &answer, sizeof answer, MSG_NOSIGNAL);
  }
  _exit(0);
}

bool is_pending(int signal) {
  sigset_t pending;
  return sigpending(&pending) == 0 && sigismember(&pending, signal) == 1;
}

bool asks_to_end(int signal) {
  return signal == SIGINT || signal == SIGTERM || signal == SIGHUP || signal == SIGQUIT;
}

}  // namespace

SignalForwarder::SignalForwarder(const WatchedProgram& program) : program_(program) {
  // Without a witness, every signal is passed on.
  if (std::array<int, 2> ends{};
      socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) == 0) {
    to_witness_ = Descriptor(ends[0]);
    const Descriptor to_watcher(ends[1]);
    witness_ = fork();
    if (witness_ == 0) act_as_witness(to_watcher.get());
  }
  thread_ = std::jthread([this](const std::stop_token& end) { run(end); });
}

SignalForwarder::~SignalForwarder() {
  thread_.request_stop();
  pthread_kill(thread_.native_handle(), SIGURG);  // wakes it
  thread_.join();
  if (witness_ < 0) return;
  kill(witness_, SIGKILL);
  waitpid(witness_, nullptr, 0);
}

bool SignalForwarder::reached_the_program(int signal) const {
  pollfd link{to_witness_.get(), POLLIN, 0};
  int answer = 0;
  while (recv(link.fd, &answer, sizeof answer, MSG_DONTWAIT) > 0) {  // one that came too late
  }
  return send(link.fd, &signal, sizeof signal, MSG_NOSIGNAL | MSG_DONTWAIT) > 0 &&
         poll(&link, 1, 1000) > 0 && read(link.fd, &answer, sizeof answer) > 0 &&
         answer == signal && getpgid(program_.pid()) == getpgrp();
}

void SignalForwarder::pass_on(int signal) const {
  // Always a SIGCONT, which may have to undo a stop that was passed on too late.
  if (signal == SIGCONT || !reached_the_program(signal)) kill(program_.pid(), signal);
}

void SignalForwarder::run(const std::stop_token& end) const {
  sigset_t signals = programs_signals();
  sigdelset(&signals, SIGCHLD);
  const Descriptor arrivals(signalfd(-1, &signals, SFD_CLOEXEC));
  sigdelset(&signals, SIGTSTP);
  for (pollfd ready{arrivals.get(), POLLIN, 0}; !end.stop_requested(); poll(&ready, 1, 1000)) {
    // It stays pending until it stops this process too, so that a SIGCONT can still cancel it.
    if (is_pending(SIGTSTP)) {
      pass_on(SIGTSTP);
      deliver_if_pending(SIGTSTP);
    }
    const timespec at_once{};
    const int signal = sigtimedwait(&signals, nullptr, &at_once);
    if (signal < 0) continue;
    if (!program_.has_ended()) {
      pass_on(signal);
    } else if (asks_to_end(signal)) {
      // The watcher may be stuck, as on a pipe that nobody reads. First it gets time to save.
      for (int i = 0; i < 500 && !end.stop_requested(); ++i) usleep(10'000);
      if (!end.stop_requested() && raise(signal) == 0) deliver_if_pending(signal);
    }
  }
}

}  // namespace launchbench
