#include "measure/operation/study.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/errors.hpp"
#include "core/statistics.hpp"
#include "device/nvtx.hpp"

namespace launchbench {

using namespace std::chrono_literals;

namespace {

constexpr std::size_t most_calls_studied = 128;

bool other_streams_are_idle(const Subject& subject) {
  Device& device = subject.meter.device();
  subject.await(Scope::stream);
  if (!device.has_context_gates()) return true;
  device.mark(Scope::context);
  for (const auto begin = Clock::now(); Clock::now() - begin < 20ms;) {
    if (device.is_done()) return true;
  }
  return device.is_done();
}

// Returns how many calls fit in the budget.
std::size_t find_pace(Subject& subject, Duration budget) {
  const nvtx::Range range("warm-up");
  Behaviour& behaviour = subject.behaviour;
  behaviour.complete = 1s;  // for all that is known, so that a wait can be stopped
  const RoundTrip first = subject.round_trip();  // may load, compile or tune
  behaviour.complete = first.completed - first.called;
  const std::size_t most = subject.meter.settings().brief ? 8 : most_calls_studied;
  std::vector<double> calls;
  std::vector<double> completes;
  for (auto begin = Clock::now();
       calls.size() < 2 || (calls.size() < most && Clock::now() - begin < budget);) {
    subject.meter.stop().check();
    const RoundTrip trip = subject.round_trip();
    behaviour.complete = trip.completed - trip.called;
    if (!calls.empty() && 3 * behaviour.complete.count() < std::ranges::min(completes)) {
      calls.clear();  // those were still compiling or tuning
      completes.clear();
      begin = Clock::now();
    }
    calls.push_back(Duration(trip.returned - trip.called).count());
    completes.push_back(behaviour.complete.count());
  }
  behaviour.call = Duration(median(calls));
  behaviour.longest_call = Duration(std::ranges::max(calls));
  behaviour.complete = Duration(median(completes));
  return calls.size();
}

std::string how_often(double rate, bool at_least) {
  const std::string bound = at_least ? "at least " : "";
  if (rate < 0.75) return fmt::format("{}once in every {:.0f} calls", bound, 1 / rate);
  return bound + (rate < 1.5 ? "once" : fmt::format("{:.0f} times", rate)) + " in each call";
}

const char* note_on(OtherStreams others) {
  switch (others) {
    case OtherStreams::timed:
      return "The operation queues work in a stream other than the one it is given, so it was "
             "timed across all streams.";
    case OtherStreams::missed:
      return "The operation queues work in a stream other than the one it is given, and these "
             "figures miss that work. Timing all streams needs a driver for CUDA 12.5 or later.";
    case OtherStreams::perhaps_missed:
      return "The given stream stayed empty. If the operation queues work in a stream other than "
             "that, these figures miss it. Timing all streams needs a driver for CUDA 12.5 or "
             "later.";
    case OtherStreams::busy:
      return "Other streams were busy with work that is not the operation's, so only the given "
             "stream was timed. If the operation queues work elsewhere, these figures miss it.";
    default:
      return nullptr;
  }
}

}  // namespace

Behaviour study(MeterState& meter, Workload& work, StudyBudget budget) {
  const nvtx::Range range("study");
  Subject subject{meter, work};
  Behaviour& behaviour = subject.behaviour;
  // Where that waits for nobody else, the warm-up waits for every stream, so no work can pile up.
  const bool others_were_idle = other_streams_are_idle(subject);
  subject.scope = others_were_idle ? Scope::context : Scope::stream;
  std::size_t calls = find_pace(subject, budget.warm_up);
  if (!meter.device().has_gates()) {
    behaviour.no_gated_events = behaviour.no_device_time = "launches are not asynchronous here";
    return behaviour;
  }
  behaviour.other_streams = find_other_streams(subject, others_were_idle);
  subject.scope = behaviour.scope;
  if (subject.scope != Scope::stream && !others_were_idle) {
    calls = find_pace(subject, budget.warm_up);
  }
  // Enough to see twice a wait that comes in every 40th call.
  const double wanted = std::min(budget.stalls / behaviour.complete, 80.0);
  if (!meter.settings().brief) calls = std::max(calls, static_cast<std::size_t>(wanted));
  try {
    behaviour.stalls = find_stalls(subject, calls);
  } catch (const StayedVoid& cause) {
    behaviour.no_gated_events = behaviour.no_device_time = cause.what();
  }
  return behaviour;
}

std::vector<std::string> notes_on(const Behaviour& behaviour) {
  std::vector<std::string> notes;
  if (const char* note = note_on(behaviour.other_streams)) notes.emplace_back(note);
  if (behaviour.queues_nothing) notes.emplace_back("The operation queued no work on this GPU.");
  const auto [waits, full_queues, at_least, polls] = behaviour.stalls;
  if (waits > 0) {
    notes.push_back(fmt::format("The operation waits for the device {}.{}",
                                how_often(waits, at_least),
                                waits >= 0.5 ? " So the call's time includes the device's." : ""));
  }
  if (full_queues > 0) {
    notes.emplace_back(
        "The operation launches more than the queue holds. If the device falls behind, the full "
        "queue blocks the host.");
  }
  return notes;
}

}  // namespace launchbench
