#include "measure/operation/study.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <thread>

#include "core/cycle.hpp"
#include "core/errors.hpp"
#include "core/statistics.hpp"
#include "device/nvtx.hpp"
#include "measure/operation/gated.hpp"
#include "measure/operation/recorded_calls.hpp"
#include "os/producers.hpp"

namespace launchbench {

using namespace std::chrono_literals;

namespace {

// Enough to see a cycle of 50 twice after the warm-up, and a cycle of 1,000 in a quick operation.
constexpr std::size_t usual_calls = 160;
constexpr std::size_t most_calls = 4096;
constexpr Duration least_time = 10ms;
// Of single calls on the device.
constexpr std::int64_t least_samples = 12;
constexpr std::int64_t most_samples = 64;

std::int64_t calls_to_warm_up(std::int64_t total) { return std::max<std::int64_t>(total / 5, 1); }

// Those that queue work while the operation is not being called.
std::vector<recorder::Id> find_foreign_threads(MeterState& meter) {
  Recording& recording = meter.recording();
  recording.take();
  const Wanted calls(recorder::Feature::calls);
  std::this_thread::sleep_for(2ms);
  std::vector<recorder::Id> threads;
  for (const Record& record : recording.take()) {
    if (is_work(record.kind) && std::ranges::count(threads, record.thread) == 0) {
      threads.push_back(record.thread);
    }
  }
  return threads;
}

struct Loop {
  std::vector<CallCounts> calls;
  std::vector<double> host_times;
  Duration pace{};
};

// That many calls, and then a wait for their work.
Loop run_loop(Subject& subject, RecordedCalls& recorded, std::int64_t count) {
  Loop loop;
  const auto add = [&] {
    for (CallCounts& each : recorded.take()) loop.calls.push_back(std::move(each));
  };
  const auto begin = Clock::now();
  for (std::int64_t i = 0; i < count; ++i) {
    subject.meter.stop().check();
    if (subject.needs_preparing()) {
      add();
      // The first call is never timed, and shows in which stream to empty the cache.
      subject.work.calls_made() == 0 ? subject.run_set_up() : subject.prepare();
    }
    const RoundTrip trip = recorded.call();
    loop.host_times.push_back(Duration(trip.returned - trip.called).count());
  }
  add();
  subject.streams.poll(subject.meter.stop());
  loop.pace = (Clock::now() - begin) / static_cast<double>(count);
  return loop;
}

void make_first_call(Subject& subject, bool may_move) {
  const Wanted stacks(recorder::Feature::stacks);
  RecordedCalls recorded(subject);
  const Loop loop = run_loop(subject, recorded, 1);
  subject.behaviour.pace = loop.pace;
  subject.behaviour.summarise(loop.calls);
  int current = 0;
  LAUNCHBENCH_CHECK(cudaGetDevice(&current));
  const auto& gpus = recorded.work_on_gpus;
  if (may_move && !gpus.empty() && !gpus.contains(current)) {
    // NOLINTNEXTLINE(bugprone-std-exception-baseclass)
    throw WorkIsElsewhere{
        std::ranges::max_element(gpus, {}, [](auto each) { return each.second; })->first};
  }
}

void choose_own_stream(Subject& subject) {
  MeterState& meter = subject.meter;
  if (meter.config().may_change_stream) meter.join(subject.streams);
  if (meter.config().after_first_call) meter.config().after_first_call(meter.own_stream());
}

std::map<int, std::int64_t> sleeps_of_others(const MeterState& meter) {
  const auto& threads = meter.config().other_threads;
  return count_sleeps(threads ? threads() : other_threads_of_this_process());
}

// A worker sleeps between the items that it makes, so the workers' sleeps keep step with the calls.
bool has_producer(Subject& subject, const RecordedCalls& recorded,
                  const std::map<int, std::int64_t>& before, std::size_t calls) {
  std::map<int, std::int64_t> after = sleeps_of_others(subject.meter);
  for (const recorder::Id thread : subject.behaviour.foreign_threads) {
    after.erase(subject.meter.recording().log().thread(thread).tid);
  }
  // A thread that launches, as autograd's does, is the operation itself.
  for (const recorder::Id thread : recorded.launching_threads) {
    after.erase(subject.meter.recording().log().thread(thread).tid);
  }
  std::int64_t sleeps = 0;
  for (const auto& [task, count] : after)
    sleeps += count - (before.contains(task) ? before.at(task) : 0);
  return 2 * sleeps >= static_cast<std::int64_t>(std::max<std::size_t>(calls, 4));
}

std::vector<std::string> name_obstacles(Subject& subject) {
  std::vector<std::string> names;
  for (const CallCounts& call : subject.history) {
    for (const Record& record : call.obstacles) {
      const std::string name =
          fmt::format("{} ({})", subject.meter.stacks()[record.stack].own().brief(),
                      record.kind == Kind::allocate ? "allocates" : "waits");
      if (std::ranges::count(names, name) == 0) names.push_back(name);
    }
  }
  return names;
}

// Launches can look alike and differ in their arguments. Only the device's time shows that.
void look_at_device_times(Subject& subject, Duration budget) {
  Behaviour& behaviour = subject.behaviour;
  const double fitting = subject.meter.settings().calls
                             ? static_cast<double>(subject.calls_left() - 1)
                             : std::min<double>(budget / (behaviour.complete + 50us), most_samples);
  if (fitting < least_samples || behaviour.queues_nothing()) return;
  std::vector<double> times;
  try {
    sample_device(subject, 1);  // The first behind a gate is slow.
    while (static_cast<double>(times.size()) < fitting) {
      subject.meter.stop().check();
      const DeviceSample sample = sample_device(subject, 1);
      if (sample.is_interrupted) return;
      times.push_back(sample.time.count());
    }
  } catch (const StayedVoid&) {
    return;
  } catch (const OutOfCalls&) {
    return;
  }
  if (const auto cycle = find_cycle_of_slow_calls(times, 2)) {
    behaviour.cycle = static_cast<int>(*cycle);
  } else if (const double average = mean(times); average > (1.1 * median(times)) + 2000) {
    behaviour.is_irregular = behaviour.times_differ = true;
    const auto slow = std::ranges::count_if(times, [&](double time) { return time > average; });
    behaviour.odd_share = static_cast<double>(slow) / static_cast<double>(times.size());
  }
}

void warm_up(Subject& subject, Duration budget) {
  const Wanted stacks(recorder::Feature::stacks);
  RecordedCalls recorded(subject);
  Behaviour& behaviour = subject.behaviour;
  const Settings& settings = subject.meter.settings();
  const auto begin = Clock::now();
  const auto sleeps = sleeps_of_others(subject.meter);
  std::vector<CallCounts> calls;
  std::vector<double> host_times;
  for (;;) {
    const Duration spent = Clock::now() - begin;
    const bool is_enough = calls.size() >= (settings.brief ? 8 : usual_calls) &&
                           (settings.brief || (spent >= least_time && !behaviour.is_irregular));
    // The first loops are single calls, any of which may still be compiling.
    const double fitting = calls.size() < 2 ? 1
                                            : std::min((budget - spent) / behaviour.pace,
                                                       static_cast<double>(calls.size()));
    std::int64_t count =
        is_enough || calls.size() >= most_calls ? 0 : static_cast<std::int64_t>(fitting);
    if (settings.calls) {
      count = (behaviour.is_uneven() ? subject.quota : calls_to_warm_up(*settings.calls)) -
              subject.work.calls_made();
    }
    if (count < 1) break;
    Loop loop = run_loop(subject, recorded, count);
    // The last loop may be of a single call, if that is all that the budget has left.
    const auto earlier = static_cast<double>(calls.size());
    const double weight = std::min(1.0, static_cast<double>(count) / std::max(1.0, earlier / 2));
    behaviour.pace += weight * (loop.pace - behaviour.pace);
    behaviour.call = Duration(median(loop.host_times));
    behaviour.longest_call = Duration(std::ranges::max(loop.host_times));
    calls.insert(calls.end(), loop.calls.begin(), loop.calls.end());
    host_times.insert(host_times.end(), loop.host_times.begin(), loop.host_times.end());
    // A compiled function may record a graph in its second call, and replay it in its third.
    const std::size_t unsettled =
        std::max(calls.size() / 4, std::min<std::size_t>(2, calls.size() - 1));
    subject.history.assign(calls.begin() + static_cast<std::ptrdiff_t>(unsettled), calls.end());
    subject.history_end = subject.work.calls_made();
    behaviour.summarise(subject.history);
  }
  behaviour.has_producer = has_producer(subject, recorded, sleeps, calls.size());
  if (behaviour.is_uneven()) return;
  // Calls may differ in the host's own work alone. A stall also makes a call slow, and two stalls
  // can look like a cycle.
  const auto cycle =
      find_cycle_of_slow_calls(std::span(host_times).last(subject.history.size()), 3);
  behaviour.cycle = static_cast<int>(cycle.value_or(1));
}

}  // namespace

std::int64_t calls_to_study(std::int64_t total) {
  const std::int64_t samples = std::min(total / 8, most_samples);
  return calls_to_warm_up(total) + (samples < least_samples ? 0 : samples + 1);
}

Clock::time_point study(Subject& subject, Duration budget, bool is_first) {
  const nvtx::Range range("study");
  MeterState& meter = subject.meter;
  Behaviour& behaviour = subject.behaviour;
  behaviour.foreign_threads = find_foreign_threads(meter);
  behaviour.queue_limit = meter.recording().log().shared().queue_limit;
  const std::optional<std::int64_t> total = meter.settings().calls;
  if (total) subject.quota = std::max(calls_to_study(*total), subject.work.calls_made() + 1);
  make_first_call(subject, is_first && meter.config().may_change_gpu);
  if (is_first) choose_own_stream(subject);
  const auto begin = Clock::now();
  warm_up(subject, 0.7 * budget);
  behaviour.other_streams = subject.streams.others();
  behaviour.capture_obstacles = name_obstacles(subject);
  behaviour.complete = behaviour.pace + 8us;
  if (!meter.has_gates()) {
    behaviour.findings.no_gated_events = behaviour.findings.no_device_time =
        "launches are not asynchronous here";
  } else if (!behaviour.is_uneven() && !meter.settings().brief) {
    look_at_device_times(subject, 0.3 * budget);
  }
  if (total) {
    subject.call_until(subject.quota);  // whatever was found, which may differ between ranks
    subject.quota = *total;
  }
  return begin;
}

void resume_study(Subject& subject, const Behaviour& known) {
  subject.behaviour = known;
  RecordedCalls recorded(subject);
  run_loop(subject, recorded, known.other_streams > 0 ? known.cycle : 1);
}

}  // namespace launchbench
