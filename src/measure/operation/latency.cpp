// Instruments disturb each other, so the host clock and each device timing get their own pass.
#include "measure/operation/latency.hpp"

#include <algorithm>
#include <utility>

#include "core/statistics.hpp"
#include "device/nvtx.hpp"
#include "launchbench/detail.hpp"
#include "measure/operation/comparison.hpp"
#include "measure/operation/gated.hpp"
#include "measure/operation/study.hpp"
#include "measure/sampling.hpp"

namespace launchbench {

using namespace std::chrono_literals;

namespace {

// An operation that fills a pass's budget with a few calls gets one sample, and no warm-up.
template <class Pass>
Readings run_pass(Subject& subject, Plan plan, Pass pass) {
  const bool is_long = 3 * subject.behaviour.complete > plan.budget;
  if (is_long) plan.warm_up = 0;
  return pass(subject, plan, is_long ? 1 : 3);
}

Readings time_round_trips(const Subject& subject, const Plan& plan, int least) {
  const nvtx::Range range("round trip");
  return sample(
      subject.meter.config(), plan,
      [&](Readings& readings) { add_round_trip(readings, subject.round_trip()); }, least);
}

Readings time_events(const Subject& subject, const Plan& plan, int least) {
  const nvtx::Range range("events");
  Device& device = subject.meter.device();
  Readings readings = sample(
      subject.meter.config(), plan,
      [&](Readings& each) {
        subject.prepare();
        device.record_before(subject.scope);
        subject.work.call(1);
        device.record_after(subject.scope);
        if (subject.behaviour.complete > 200ms) subject.await(Scope::stream);
        each.add("events", Side::both, device.elapsed());
      },
      least);
  readings.metrics.front().uncertainty = step_error(device).count();
  // Seen under confidential computing. Such samples are kept, not clamped.
  if (std::ranges::min(readings.metrics.front().repetitions.front()) < 0) {
    readings.notes.emplace_back("Some event times were negative, so don't trust events here.");
  }
  return readings;
}

// A new stream's first thousand launches cost the host up to 9% more. They would be most of a short
// repetition's samples.
void warm_up_the_stream(const MeterState& meter) {
  if (meter.settings().brief) return;
  const nvtx::Range range("warm-up");
  meter.device().empty_launch(Scope::stream).round_trip(1200);
}

void explain(Readings& readings, const Behaviour& behaviour) {
  std::vector<std::string> notes = notes_on(behaviour);
  if (behaviour.stalls.waits > 0) {
    readings.add("waits", Side::host, behaviour.stalls.waits, Unit::ratio).at_least =
        behaviour.stalls.at_least;
  }
  const Metric* device = readings.find("device");
  if (device != nullptr && !behaviour.stalls.blocks_every_call() && behaviour.call > 1ms &&
      behaviour.call.count() > 2 * summarise(*device).value) {
    notes.emplace_back(
        "The host is slow: the call takes as long when the device is held as when it is idle, so "
        "the time goes on the host's own work.");
  }
  if (behaviour.no_device_time) {
    notes.push_back("No gated metrics: " + *behaviour.no_device_time + ".");
  } else if (behaviour.no_gated_events) {
    notes.push_back("No `events_gated` or `events_net`: " + *behaviour.no_gated_events + ".");
  }
  readings.notes.insert(readings.notes.begin(), notes.begin(), notes.end());
}

Readings time_every_way(Subject& subject, Duration budget) {
  Behaviour& behaviour = subject.behaviour;
  // The longest: a host has slow spells of some milliseconds, and these are the figures quoted.
  Readings readings =
      run_pass(subject, {.samples = 4000, .budget = 0.35 * budget}, time_round_trips);
  behaviour.call = Duration(readings.figure("call").value);
  behaviour.complete = Duration(readings.figure("complete").value);
  readings.merge(run_pass(subject, {8, 1, 0.1 * budget}, time_device));
  readings.merge(run_pass(subject, {300, 50, 0.1 * budget}, time_events));
  readings.merge(run_pass(subject, {150, 20, 0.2 * budget}, time_gated_events));
  readings.merge(ratios_to_plain(subject, 0.25 * budget));
  explain(readings, behaviour);
  return readings;
}

}  // namespace

void add_round_trip(Readings& readings, const RoundTrip& trip) {
  readings.add("call", Side::host, trip.returned - trip.called);
  readings.add("complete", Side::both, trip.completed - trip.called);
}

Readings measure_round_trip(const Operation& operation, cudaStream_t stream) {
  MeterState meter(default_config(), stream);
  BoundOperation work = meter.bind(operation);
  return time_round_trips({meter, work}, {}, 3);
}

Readings measure_latency(Subject& subject) {
  // A long operation varies little for its length, and needs few samples.
  return time_every_way(subject, subject.behaviour.complete > 200us ? 35ms : 100ms);
}

Readings measure_latency(const Operation& operation) {
  MeterState meter;
  BoundOperation work = meter.bind(operation);
  Subject subject{meter, work, study(meter, work, {5ms, 5ms})};
  return measure_latency(subject);
}

Readings detail::measure_latency(const std::string& key, const Operation& operation,
                                 Duration budget) {
  MeterState meter;
  BoundOperation work = meter.bind(operation);
  const auto find_out = [&] { return study(meter, work, {2ms, 2ms}); };
  Subject subject{meter, work, meter.config().calibration->once("behaviour in " + key, find_out)};
  warm_up_the_stream(meter);
  return time_every_way(subject, budget);
}

Readings measure_within_budget(MeterState& meter, Workload& work) {
  const std::optional<Duration> given = meter.settings().budget;
  const auto for_study = given ? StudyBudget{*given / 20, *given / 10} : StudyBudget{8ms};
  Subject subject{meter, work, study(meter, work, for_study)};
  const Duration budget =
      given ? 0.8 * *given : std::clamp<Duration>(300 * subject.behaviour.complete, 80ms, 3s);
  const int most = meter.settings().repetitions;
  const auto begin = Clock::now();
  Readings readings;
  SharedGpuWatch watch(meter);
  for (int done = 0; done < most; ++done) {
    // A 95% interval is worth twice the default budget, and a range is worth any.
    const bool lacks_interval = std::cmp_less(done, min_values_for_interval());
    const double spent = (Clock::now() - begin) / budget;
    if (done >= (given ? 1 : 3) && spent > (lacks_interval && !given ? 2 : 1)) break;
    watch.glance();
    readings.merge(time_every_way(subject, 0.8 * budget / most));
  }
  watch.finish(readings);
  return readings;
}

}  // namespace launchbench
