#include "os/signals.hpp"

#include <sys/time.h>
#include <unistd.h>

#include <chrono>

#include "os/stall.hpp"

namespace launchbench {
namespace {

// A handler takes no argument of ours, so this is how it finds the object that installed it.
std::atomic<SignalHandlers*> installed_handlers{nullptr};

}  // namespace

void SignalHandlers::on_alarm(int /*number*/) {
  SignalHandlers* handlers = installed_handlers;
  // Alarms are counted, so that time for which the process was paused does not count.
  if (handlers != nullptr && ++handlers->alarms_ >= 15 && !handlers->put_off_) {
    _exit(exit_signal_base + handlers->stop_.signal());
  }
}

void SignalHandlers::on_signal(int number) {
  const SignalHandlers* handlers = installed_handlers;
  if (handlers == nullptr || !handlers->stop_.request(number)) return;
  std::signal(SIGALRM, on_alarm);
  const itimerval timer{.it_interval = {.tv_sec = 0, .tv_usec = 100'000},
                        .it_value = {.tv_sec = 0, .tv_usec = 100'000}};
  setitimer(ITIMER_REAL, &timer, nullptr);
}

SignalHandlers::SignalHandlers(Stop& stop) : stop_(stop) {
  installed_handlers = this;
  sigaction(SIGALRM, nullptr, &earlier_[SIGALRM]);
  const auto install = [&](int number, void (*handler)(int)) {
    sigaction(number, nullptr, &earlier_[number]);
    if (number == SIGHUP && earlier_[number].sa_handler == SIG_IGN) return;  // under nohup
    struct sigaction action{};
    action.sa_handler = handler;
    action.sa_flags = SA_RESTART;
    sigaction(number, &action, nullptr);
  };
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) install(number, on_signal);
  for (const int number : {SIGPIPE, SIGXFSZ}) install(number, SIG_IGN);
  install(SIGCHLD, SIG_DFL);  // if it came in ignored, children's statuses would be lost
}

SignalHandlers::~SignalHandlers() {
  installed_handlers = nullptr;
  const itimerval off{};
  if (stop_.requested()) setitimer(ITIMER_REAL, &off, nullptr);
  for (const auto& [number, action] : earlier_) {
    if (number != SIGALRM || stop_.requested()) sigaction(number, &action, nullptr);
  }
}

ShutdownTimer::ShutdownTimer(const Stop& stop, std::function<void()> save)
    : thread_([&stop, save = std::move(save)](const std::stop_token& end) {
        using namespace std::chrono_literals;
        while (!stop.requested()) {
          if (!sleep_unless_ended(end, 100ms)) return;
        }
        for (int i = 0; i < 8; ++i) {  // in steps, so that a pause uses up only one
          if (!sleep_unless_ended(end, 100ms)) return;
        }
        save();
        _exit(exit_signal_base + stop.signal());
      }) {}

}  // namespace launchbench
