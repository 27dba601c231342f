#include "app/watch/processes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>

#include "app/console/messages.hpp"
#include "watch/program_name.hpp"

namespace launchbench {
namespace {

// The same stretch of time, counted from `delay` later.
watch::Window shifted(watch::Window window, std::chrono::nanoseconds delay) {
  constexpr std::chrono::nanoseconds zero{0};
  if (window.length)
    *window.length = std::max(zero, *window.length - std::max(zero, delay - window.skip));
  window.skip = std::max(zero, window.skip - delay);
  return window;
}

}  // namespace

Processes::Processes(Listener listener, Clock::time_point start, watch::Window window)
    : listener_(std::move(listener)),
      start_(std::chrono::nanoseconds(start.time_since_epoch()).count()),
      window_(window),
      admitting_thread_([this](const std::stop_token& end) {
        while (!end.stop_requested()) admit(20);
      }) {}

void Processes::admit(int patience_ms) {
  for (RecordedProcess& recorded : listener_.receive(patience_ms)) {
    const watch::Program program{recorded.pid, watch::program_name(recorded.command),
                                 std::max(recorded.start, start_)};
    Process process{program.name, std::move(recorded)};
    try {
      if (process.recorded.shared) {
        process.analysis = std::make_unique<watch::LiveAnalysis>(
            *process.recorded.shared, Reader::From::the_beginning, program,
            shifted(window_, std::chrono::nanoseconds(program.start - start_)));
      }
    } catch (const std::exception& error) {
      process.recorded.shared.reset();
      process.recorded.failure = error.what();
    }
    const std::scoped_lock lock(mutex_);
    newcomers_.push_back(std::move(process));
  }
}

void Processes::take_newcomers() {
  std::list<Process> taken;
  {
    const std::scoped_lock lock(mutex_);
    taken.swap(newcomers_);
  }
  for (const Process& each : taken) {
    if (each.analysis) continue;
    say(fmt::format("{} (process {}) can't be watched: {}", each.name, each.recorded.pid,
                    each.recorded.failure));
  }
  known_.splice(known_.end(), taken);
}

void Processes::update(Process& process, bool is_final) {
  if (!process.analysis) return;
  const std::string who = fmt::format("{} (process {})", process.name, process.recorded.pid);
  try {
    process.entries = is_final ? process.analysis->finish() : process.analysis->so_far();
  } catch (const std::exception& error) {
    say(fmt::format("error: the analysis of {} failed: {}", who, error.what()));
    is_final = true;
  }
  if (!is_final) return;
  if ((process.recorded.shared->troubles & recorder::trouble::not_attached) != 0) {
    say(who + " can't be watched: this system does not let its calls to the driver be redirected");
  }
  process.analysis.reset();
  process.recorded.shared.reset();
}

void Processes::finish_those_that_ended() {
  take_newcomers();
  for (Process& each : known_) {
    if (each.analysis && kill(each.recorded.pid, 0) != 0 && errno == ESRCH) update(each, true);
  }
}

std::vector<watch::Entry> Processes::so_far() {
  std::vector<watch::Entry> entries;
  for (Process& each : known_) {
    update(each, /*is_final=*/false);
    entries.insert(entries.end(), each.entries.begin(), each.entries.end());
  }
  return entries;
}

std::vector<watch::Entry> Processes::finish() {
  admitting_thread_ = {};
  admit(0);
  take_newcomers();
  for (Process& each : known_) update(each, /*is_final=*/true);
  return so_far();
}

}  // namespace launchbench
