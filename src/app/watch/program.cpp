#include "app/watch/program.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <array>
#include <cstring>
#include <system_error>

#include "app/console/messages.hpp"
#include "os/signals.hpp"
#include "os/subprocess.hpp"

namespace launchbench {
namespace {

sigset_t set_of(int signal) {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, signal);
  return set;
}

}  // namespace

sigset_t programs_signals() {
  sigset_t signals;
  sigfillset(&signals);
  sigdelset(&signals, SIGTTIN);
  sigdelset(&signals, SIGTTOU);
  return signals;
}

void deliver_if_pending(int signal) {
  const sigset_t one = set_of(signal);
  pthread_sigmask(SIG_UNBLOCK, &one, nullptr);
  pthread_sigmask(SIG_BLOCK, &one, nullptr);
}

WatchedProgram::WatchedProgram(std::vector<std::string> command,
                               const std::map<std::string, std::string>& variables) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) {
    throw std::system_error(errno, std::generic_category(), "making a pipe");
  }
  const Descriptor from_child(ends[0]);
  Descriptor to_parent(ends[1]);
  const sigset_t blocked = programs_signals();
  sigset_t inherited_mask;
  pthread_sigmask(SIG_BLOCK, &blocked, &inherited_mask);
  // If it came in ignored, the program's status would be lost.
  const auto inherited_action = std::signal(SIGCHLD, SIG_DFL);

  // Not posix_spawn, which leaves some signals ignored and can't run a script that has no #! line.
  pid_ = fork();
  if (pid_ < 0) throw std::system_error(errno, std::generic_category(), "starting the program");
  if (pid_ == 0) {
    std::signal(SIGCHLD, inherited_action);
    pthread_sigmask(SIG_SETMASK, &inherited_mask, nullptr);
    for (const auto& [name, value] : variables) setenv(name.c_str(), value.c_str(), 1);
    execvp(command.front().c_str(), pointers_to(command).data());
    const int error = errno;
    write_all(to_parent.get(), "x");
    say(fmt::format("can't run {}: {}", command.front(), std::strerror(error)));
    _exit(error == ENOENT ? 127 : 126);  // as a shell does
  }
  to_parent = Descriptor();
  char failure = 0;
  has_started_ = read(from_child.get(), &failure, 1) == 0;
}

siginfo_t WatchedProgram::ending() const {
  siginfo_t info{};
  waitid(P_PID, static_cast<id_t>(pid_), &info, WEXITED | WNOHANG | WNOWAIT);
  return info;
}

bool WatchedProgram::wait(std::chrono::nanoseconds patience) const {
  const sigset_t child = set_of(SIGCHLD);
  const timespec limit{patience.count() / std::nano::den, patience.count() % std::nano::den};
  if (!has_ended()) sigtimedwait(&child, nullptr, &limit);
  return has_ended();
}

int WatchedProgram::fatal_signal() const {
  const siginfo_t info = ending();
  return info.si_pid != 0 && info.si_code != CLD_EXITED ? info.si_status : 0;
}

int WatchedProgram::exit_status() const {
  int status = 0;
  waitpid(pid_, &status, 0);
  if (WIFEXITED(status)) return WEXITSTATUS(status);
  prctl(PR_SET_DUMPABLE, 0);  // This process's core would replace the program's.
  std::signal(WTERMSIG(status), SIG_DFL);
  raise(WTERMSIG(status));
  deliver_if_pending(WTERMSIG(status));
  return exit_signal_base + WTERMSIG(status);  // No signal ends a container's first process.
}

}  // namespace launchbench
