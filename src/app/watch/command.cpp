#include "app/watch/command.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "app/console/messages.hpp"
#include "app/watch/environment.hpp"
#include "app/watch/processes.hpp"
#include "app/watch/program.hpp"
#include "app/watch/result_files.hpp"
#include "app/watch/signal_forwarder.hpp"
#include "app/watch/unwatchable.hpp"

namespace launchbench {
namespace {

// Otherwise a file of ours could take the number of a closed one, and be written to by mistake.
void fill_closed_standard_descriptors() {
  int number = 0;
  while ((number = open("/dev/null", O_RDWR | O_CLOEXEC)) >= 0 && number <= STDERR_FILENO) {
  }
  close(number);
}

// So that the other end of a pipe finds out when the program closes it.
void let_go_of_input_and_output() {
  const Descriptor nothing(open("/dev/null", O_RDWR | O_CLOEXEC));
  for (const int number : {STDIN_FILENO, STDOUT_FILENO}) dup2(nothing.get(), number);
}

void show(const std::string& text) {
  write_all(STDERR_FILENO, printable(text) + (text.ends_with('\n') ? "" : "\n"));
}

std::string heading_of(const Json& entry) {
  const Json& rank = entry.at("rank");
  return fmt::format("{} ({}process {}, GPU {}):", entry.at("program").get<std::string>(),
                     rank.is_null() ? "" : fmt::format("rank {}, ", rank.dump()),
                     entry.at("pid").dump(), entry.at("gpu").dump());
}

std::string named_line(const Json& entry) {
  return heading_of(entry) + " " + watch::one_line(entry);
}

void show_summaries(std::vector<watch::Entry> entries) {
  constexpr std::size_t most_in_full = 4;
  std::ranges::stable_sort(entries, std::greater(), [](const watch::Entry& each) {
    return each.json.at("launches").get<std::int64_t>();
  });
  for (std::size_t i = 0; i < entries.size(); ++i) {
    const Json& entry = entries[i].json;
    if (i <= most_in_full) show("");
    if (entries.size() > 1 && i < most_in_full) show(heading_of(entry));
    show(i < most_in_full ? watch::summary(entry) : named_line(entry));
  }
}

std::optional<std::string> what_stopped(const WatchedProgram& program) {
  const int signal = program.fatal_signal();
  if (signal == 0) return std::nullopt;
  return fmt::format("signal {} ({}) ended the program", signal, strsignal(signal));
}

// Until the program ends, or the time that was asked for does.
void follow(const WatchOptions& options, WatchedProgram& program, Processes& processes,
            ResultFiles& files, Unwatchable& unwatchable) {
  // Even without --every, so that the file outlives a job that is killed whole.
  const auto period = options.every.value_or(std::chrono::minutes(1));
  const auto is_over = [&] {
    return options.length && Clock::now() >= program.start() + options.skip + *options.length;
  };
  for (auto due = program.start() + period;
       !program.wait(std::chrono::milliseconds(20)) && !is_over();) {
    processes.finish_those_that_ended();
    unwatchable.look_among_descendants();
    if (Clock::now() < due) continue;
    const std::vector<watch::Entry> entries = processes.so_far();
    files.renew(entries);
    for (const watch::Entry& entry : entries) {
      if (!options.every || entry.has_ended) continue;
      say(entries.size() > 1 ? named_line(entry.json) : watch::one_line(entry.json));
    }
    due = Clock::now() + period;
  }
}

void watch_and_report(const WatchOptions& options, WatchedProgram& program, Listener listener,
                      ResultFiles& files) {
  Unwatchable unwatchable(options.program.front(), program.pid());
  Processes processes(std::move(listener), program.start(), {options.skip, options.length});
  follow(options, program, processes, files, unwatchable);
  const std::vector<watch::Entry> entries = processes.finish();
  if (entries.empty()) {
    const bool has_a_window = options.length || options.skip.count() > 0;
    say(unwatchable.explain_no_work(processes.count() > 0, has_a_window, program.has_failed()));
    return;
  }
  // The files come first: standard error may be a pipe that nobody reads.
  const std::string closing = files.finish(entries, what_stopped(program));
  show_summaries(entries);
  if (!closing.empty()) show(closing);
}

}  // namespace

int watch_command(const WatchOptions& options) {
  fill_closed_standard_descriptors();
  std::optional<ResultFiles> files(options);
  Listener listener;
  WatchedProgram program(options.program, environment_for_watching(listener.name()));
  if (!program.has_started()) return program.exit_status();
  std::optional<SignalForwarder> forwarder;
  try {
    let_go_of_input_and_output();
    forwarder.emplace(program);
    watch_and_report(options, program, std::move(listener), *files);
  } catch (const std::exception& error) {
    say(fmt::format("error: {}. The program is no longer watched", error.what()));
  }
  files.reset();
  while (!program.wait(std::chrono::seconds(1))) {
  }
  forwarder.reset();
  return program.exit_status();
}

}  // namespace launchbench
