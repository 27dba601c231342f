#include "measure/operation/turns.hpp"

#include <algorithm>

#include "core/errors.hpp"
#include "measure/operation/gated.hpp"

namespace launchbench {
namespace {

void add_single_calls(Readings& readings, Subject& subject, std::int64_t count) {
  for (std::int64_t i = 0; i < count; ++i) {
    subject.meter.stop().check();
    const RoundTrip trip = subject.round_trip();
    readings.add("call", Side::host, trip.returned - trip.called);
    readings.add("complete", Side::both, trip.completed - trip.called);
  }
  std::optional<std::string>& obstacle = subject.behaviour.findings.no_device_time;
  try {
    if (obstacle || count == 0) return;
    const DeviceSample sample = sample_device(subject, static_cast<int>(count));
    readings.add("device", Side::device, sample.time).uncertainty = sample.uncertainty.count();
    if (sample.is_interrupted) note_shared_gpu(readings);
  } catch (const StayedVoid& cause) {
    obstacle = cause.what();
  }
}

// In two halves where a loader may run out of ready batches on the way.
void add_loop(Readings& readings, Subject& subject, LoopPlan plan) {
  const std::int64_t half = whole_cycles(subject, static_cast<double>(plan.calls) / 2);
  if (subject.behaviour.has_producer && 2 * half <= plan.calls) {
    plan = {plan.lead_in + plan.calls - (2 * half), half, 2};
  }
  for (const PaceSample& sample : time_loop(subject, plan)) {
    readings.add("pace", Side::both, sample.pace);
  }
}

}  // namespace

TurnPlan plan_turn(const Subject& subject, Duration time, bool has_single_calls) {
  const Behaviour& behaviour = subject.behaviour;
  const double calls = std::min(time / behaviour.pace, 1e7);
  if (subject.needs_preparing()) return {{0, 0}, whole_cycles(subject, calls / 2)};
  const std::int64_t single_calls = has_single_calls ? whole_cycles(subject, calls / 6) : 0;
  const double left = calls - static_cast<double>(2 * single_calls);
  // Where a loader would not be emptied, the verdict is withheld.
  const double lead_in =
      behaviour.has_producer
          ? std::min<double>(0.6 * left, std::max<double>(calls_to_empty_a_loader, left / 4))
          : left / 8;
  // The queue settles within a cycle.
  const auto leading = std::max<std::int64_t>(static_cast<std::int64_t>(lead_in), behaviour.cycle);
  return {{leading, whole_cycles(subject, left - static_cast<double>(leading))}, single_calls};
}

TurnPlan plan_turn_of(const Subject& subject, std::int64_t calls) {
  if (subject.needs_preparing()) return {{0, 0}, calls / 2};
  const auto in_cycles = [&](std::int64_t most, std::int64_t wanted) {
    const std::int64_t whole = whole_cycles(subject, static_cast<double>(wanted));
    return whole <= most ? whole : std::max<std::int64_t>(1, wanted);
  };
  const std::int64_t single_calls = in_cycles(calls / 3, calls / 8);
  const std::int64_t left = calls - (2 * single_calls);
  const std::int64_t timed =
      in_cycles(left, subject.behaviour.has_producer ? left / 3 : left * 3 / 4);
  return {{left - timed, timed}, single_calls};
}

bool is_long_enough(const Subject& subject, const TurnPlan& plan) {
  const Behaviour& behaviour = subject.behaviour;
  const bool leaves_a_loader_full =
      behaviour.has_producer && plan.loop.lead_in < calls_to_empty_a_loader;
  return !leaves_a_loader_full && plan.loop.calls % behaviour.cycle == 0 &&
         plan.single_calls % behaviour.cycle == 0;
}

bool may_lack_rare_calls(const Subject& subject, std::int64_t single_calls) {
  const Behaviour& behaviour = subject.behaviour;
  // Where three are expected, there is none 5 times in 100.
  return behaviour.is_irregular && behaviour.odd_share * static_cast<double>(single_calls) < 3;
}

bool loops_lack_rare_calls(const Subject& subject) {
  const Behaviour& behaviour = subject.behaviour;
  return behaviour.is_irregular && !behaviour.times_differ && !subject.has_timed_odd_calls;
}

Readings take_turn(Subject& subject, const TurnPlan& plan) {
  Readings readings;
  try {
    if (plan.loop.calls > 0) add_loop(readings, subject, plan.loop);
    add_single_calls(readings, subject, plan.single_calls);
  } catch (const OutOfCalls&) {  // NOLINT(bugprone-empty-catch): a sample was void, and is lacking
  }
  for (Metric& metric : readings.metrics) metric.is_mean = true;  // for the estimate too
  if (plan.loop.calls == 0 && !readings.metrics.empty()) estimate_pace(readings, subject.behaviour);
  for (Metric& metric : readings.metrics) metric.is_mean = true;
  return readings;
}

}  // namespace launchbench
