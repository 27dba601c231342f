#include "measure/operation/gated.hpp"

#include <algorithm>
#include <thread>

#include "core/clock_fit.hpp"
#include "core/errors.hpp"
#include "core/statistics.hpp"
#include "device/nvtx.hpp"
#include "measure/sampling.hpp"

namespace launchbench {

using namespace std::chrono_literals;

namespace {

constexpr const char* timed_out = "the gate timed out after 1 s, because the host was held up";

std::optional<std::string> obstacle_to_events(const Behaviour& behaviour) {
  if (behaviour.queues_nothing) return "there is no work to put between the two events";
  if (behaviour.stalls.waits >= 0.5) return "the operation would wait between the two events";
  if (behaviour.stalls.full_queues >= 0.5) return "the operation does not fit in the queue";
  if (behaviour.call > 300ms) return "the host takes longer over a call than a gate can be held";
  return std::nullopt;
}

Duration between_gated_events(const Subject& subject, RollingGate& gate) {
  Device& device = subject.meter.device();
  bool met_a_full_queue = false;
  for (int tries = 1;; ++tries) {
    subject.prepare();
    const Tally tally = gate.time([&] {
      device.record_before(subject.scope);
      subject.work.call(1);
      device.record_after(subject.scope);
    });
    // Any roll has come between the events, and is part of their time.
    if (tally.segments.size() == 1 && !tally.timed_out) return device.elapsed();
    met_a_full_queue = met_a_full_queue || tally.met(Obstacle::full_queue);
    if (tries < 5) continue;
    if (met_a_full_queue) {
      throw StayedVoid("the operation and its two events do not fit in the queue");
    }
    throw StayedVoid(tally.timed_out ? timed_out : "the operation kept stalling behind the gate");
  }
}

void add_once(Readings& readings, const std::optional<std::string>& note) {
  if (note && std::ranges::count(readings.notes, *note) == 0) readings.notes.push_back(*note);
}

}  // namespace

Duration step_error(Device& device) {
  const Duration step = device.timer_step();
  return is_coarse(step) ? step : 0ns;
}

DeviceSample sample_device(const Subject& subject, RollingGate& gate, int calls) {
  for (int tries = 1;; ++tries) {
    subject.prepare();
    const Tally tally = gate.time([&] { subject.work.call(calls); });
    const Stalls& stalls = subject.behaviour.stalls;
    const bool only_waits = stalls.waits > 0 && stalls.full_queues == 0;
    const bool was_locked_out =
        tally.met(Obstacle::driver_lock) || (only_waits && tally.met(Obstacle::full_queue));
    // On an overloaded host, any caller can seem to poll, and then launch through the gap.
    const bool may_be_chance = stalls.blocks_every_call()
                                   ? tally.has_gap() && !stalls.may_poll()
                                   : was_locked_out || tally.uncertainty(1s) > 0ns;
    if ((tally.timed_out || may_be_chance) && tries < tries_at_a_sample) continue;
    if (tally.timed_out) throw StayedVoid(timed_out);
    const Duration outlasting = subject.behaviour.complete - subject.behaviour.call;
    const Duration uncertainty = tally.uncertainty(std::max<Duration>(outlasting, 0ns) + 5us) +
                                 step_error(subject.meter.device());
    DeviceSample sample{tally.busy() / calls, uncertainty / calls, std::nullopt};
    if (tally.interrupted) sample.note = shared_gpu_note;
    if (was_locked_out) {
      sample.note =
          "The operation waits in a call that keeps other threads out of the driver, such as a "
          "copy to pageable memory. The device can't be held just after it, so `device` is less "
          "exact.";
    }
    return sample;
  }
}

bool gate_is_interrupted(const MeterState& meter) {
  // A sample can fit between two of another process's turns. This is longer than a turn.
  GateRelay relay(meter.device(), GateMode::stream, meter.stop());
  return relay.hold([] { std::this_thread::sleep_for(longer_than_a_turn); }).interrupted;
}

SharedGpuWatch::SharedGpuWatch(MeterState& meter) : meter_(meter) {}

void SharedGpuWatch::glance() {
  if (seen_ || !meter_.device().has_gates()) return;
  Workload& launch = meter_.device().empty_launch(Scope::stream);
  seen_ = probe_.look([&] { return launch.round_trip(1); },
                      [&] { return gate_is_interrupted(meter_); });
}

void SharedGpuWatch::finish(Readings& readings) {
  if (!meter_.device().has_gates()) return;
  if (seen_ || gate_is_interrupted(meter_)) add_once(readings, shared_gpu_note);
}

Readings time_device(Subject& subject, const Plan& plan, int least) {
  Behaviour& behaviour = subject.behaviour;
  if (behaviour.no_device_time) return {};
  const nvtx::Range range("rolling gate");
  RollingGate gate(subject.meter.device(), subject.gate_mode(), subject.meter.stop(),
                   subject.rolling_period(), behaviour.longest_call);
  std::vector<double> uncertainties;
  try {
    Readings readings = sample(
        subject.meter.config(), plan,
        [&](Readings& each) {
          const DeviceSample taken = sample_device(subject, gate, subject.batch());
          each.add("device", Side::device, taken.time);
          uncertainties.push_back(taken.uncertainty.count());
          add_once(each, taken.note);
        },
        least);
    readings.metrics.front().uncertainty = median(uncertainties);
    return readings;
  } catch (const StayedVoid& cause) {
    behaviour.no_device_time = cause.what();
    return {};
  }
}

Readings time_gated_events(Subject& subject, const Plan& plan, int least) {
  Behaviour& behaviour = subject.behaviour;
  if (!behaviour.no_gated_events) behaviour.no_gated_events = obstacle_to_events(behaviour);
  if (behaviour.no_gated_events) return {};
  const nvtx::Range range("gated events");
  Device& device = subject.meter.device();
  // The roll is only a way out, for the call that stalls.
  const Duration patience = std::min<Duration>((2 * behaviour.longest_call) + 3ms, 700ms);
  RollingGate gate(device, subject.gate_mode(), subject.meter.stop(), patience, 0ns);
  Subject baseline{subject.meter, device.empty_launch(subject.scope), {}, subject.scope};
  const double step = step_error(device).count();
  try {
    return sample(
        subject.meter.config(), plan,
        [&](Readings& readings) {
          const Duration time = between_gated_events(subject, gate);
          readings.add("events_gated", Side::device, time).uncertainty = step;
          readings.add("events_net", Side::device, time - between_gated_events(baseline, gate))
              .uncertainty = 2 * step;
        },
        least);
  } catch (const StayedVoid& cause) {
    behaviour.no_gated_events = cause.what();
    return {};
  }
}

}  // namespace launchbench
