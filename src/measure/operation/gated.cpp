#include "measure/operation/gated.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <thread>

#include "core/clock_fit.hpp"
#include "core/errors.hpp"
#include "core/pairing.hpp"
#include "core/statistics.hpp"
#include "launchbench/resources.hpp"
#include "measure/operation/recorded_calls.hpp"

namespace launchbench {

using namespace std::chrono_literals;
using recorder::Stretch;

namespace {

class Holding {
 public:
  Holding() { the_recorder().begin_hold(); }
  ~Holding() { the_recorder().end_hold(); }
  Holding(const Holding&) = delete;
  Holding& operator=(const Holding&) = delete;
};

std::vector<Stretch> await_stretches(const Subject& subject) {
  subject.wait(subject.batch());
  // A stream that is used for the first time has not been waited for.
  std::size_t count = 0;
  bool is_whole = false;
  const Stretch* stretches = nullptr;
  for (const auto begin = Clock::now();
       (stretches = the_recorder().stretches(&count, &is_whole)) == nullptr;) {
    subject.meter.stop().check();
    if (Clock::now() - begin > 2s + (4 * subject.batch() * subject.behaviour.complete)) {
      throw StayedVoid("the work behind the gate did not end");
    }
  }
  if (!is_whole) throw VoidSample("some of the work could not be held, or the host was held up");
  std::vector<Stretch> ended(stretches, stretches + count);
  if (std::ranges::any_of(ended, &Stretch::is_void)) {
    throw VoidSample("the gate timed out after 1 s, because the host was held up");
  }
  return ended;
}

struct CopyEngine {
  Duration handover;  // what a download at either end of a stretch adds to it
  Duration least_download;
};

// The time that they cover, on the GPU where that is longest.
DeviceSample cover(const Subject& subject, std::vector<Stretch> stretches, CopyEngine engine = {}) {
  const auto& foreign = subject.behaviour.foreign_threads;
  std::erase_if(stretches, [&](const Stretch& each) {
    return each.work == 0 || std::ranges::count(foreign, each.thread) > 0;
  });
  std::ranges::sort(stretches, {}, &Stretch::begin);
  struct Covered {
    std::uint64_t until = 0;
    double time = 0;
    double least = 0;  // of the downloads alone, however far off the handover is
  };
  std::map<int, Covered> gpus;
  DeviceSample sample{};
  for (const Stretch& each : stretches) {
    const int downloads =
        (each.begins_with_a_download ? 1 : 0) + (each.ends_with_a_download ? 1 : 0);
    const Duration handovers = downloads * engine.handover;
    const Duration overhead =
        subject.meter.empty_stretch(each.form, Duration(each.empty)) + handovers;
    sample.handover_error += handovers / 2;  // It changes that much with the host's timing.
    const std::uint64_t end =
        std::max(each.begin, each.end - static_cast<std::uint64_t>(overhead.count()));
    Covered& gpu = gpus[each.gpu];
    if (downloads > 0 && each.begin >= gpu.until) gpu.least += engine.least_download.count();
    gpu.time += static_cast<double>(end - std::clamp(gpu.until, each.begin, end));
    gpu.until = std::max(gpu.until, end);
    sample.time = std::max({sample.time, Duration(gpu.time), Duration(gpu.least)});
    sample.is_interrupted = sample.is_interrupted || each.interrupted;
  }
  // The errors of its steps don't all lean one way.
  sample.uncertainty = step_error(subject.meter) * std::sqrt(static_cast<double>(stretches.size()));
  return sample;
}

// A download runs on a copy engine, and the gate and the stamp are kernels. The time that the GPU
// takes to pass a stream from one engine to the other is the gate's, and not the download's.
CopyEngine time_copy_engine(const Subject& subject) {
  return subject.meter.config().calibration->once("copy engine", [&] {
    const DeviceArray<int> from;
    const PinnedArray<int> to;
    cudaStream_t stream = subject.meter.own_stream();
    const Subject plain = plain_subject(subject.meter);
    const auto time_downloads = [&](int count) {
      const auto download = [&] {
        for (int i = 0; i < count; ++i) {
          LAUNCHBENCH_CHECK(cudaMemcpyAsync(to, from, sizeof(int), cudaMemcpyDeviceToHost, stream));
        }
      };
      // Samples differ by the engine's whole interval, and a call may have hundreds of handovers.
      std::vector<double> times(64);
      for (double& time : times)
        time = time_behind_a_gate(plain, stream, GateForm::graph, download).count();
      return Duration(typical_time(times));
    };
    const Duration one = time_downloads(1);
    const Duration each_further = (time_downloads(9) - one) / 8;
    return CopyEngine{std::max<Duration>(0ns, (one - each_further) / 2), each_further};
  });
}

DeviceSample time_held_calls(Subject& subject, int calls) {
  subject.prepare(calls);
  if (!subject.behaviour.is_recorded) {
    return cover(subject, hold(subject, [&] {
                   the_recorder().hold_stream(subject.meter.stream(), GateForm::kernel);
                   subject.work.call(calls);
                 }));
  }
  std::vector<Stretch> stretches;
  std::vector<Duration> waiting_copies;
  Gaps gaps;
  {
    RecordedCalls recorded(subject);
    stretches = hold(subject, [&] { recorded.call(calls); });
    recorded.take();
    waiting_copies = recorded.waiting_copies;
    gaps = recorded.chains.gaps();
  }
  const bool has_handover = std::ranges::any_of(stretches, [](const Stretch& each) {
    return each.begins_with_a_download || each.ends_with_a_download;
  });
  DeviceSample sample =
      cover(subject, stretches, has_handover ? time_copy_engine(subject) : CopyEngine{});
  sample.gaps = gaps;
  // A copy that waits can't be held. It ran on an idle stream, so its call shows its time.
  for (const Duration copy : waiting_copies) {
    sample.time += std::max<Duration>(copy - plain_round_trip(subject.meter), 0ns);
  }
  return sample;
}

}  // namespace

void load_gates(const Subject& subject) {
  for (const WorkStream& stream : subject.streams.usable()) {
    const InContext inside(stream.context);
    if (!the_recorder().load_gate()) throw StayedVoid("the gate's kernel could not be loaded");
  }
}

std::vector<Stretch> hold(const Subject& subject, const std::function<void()>& calls) {
  load_gates(subject);
  {
    const Holding holding;
    calls();
  }
  return await_stretches(subject);
}

Duration time_behind_a_gate(const Subject& subject, cudaStream_t stream, GateForm form,
                            const std::function<void()>& calls) {
  const auto held = [&] {
    the_recorder().hold_stream(stream, form);
    calls();
  };
  return retaking([&] { return cover(subject, hold(subject, held)); }).time;
}

Duration plain_round_trip(MeterState& meter) {
  return meter.config().calibration->once("plain round trip", [&] {
    std::vector<double> times(15);
    for (double& time : times) {
      const RoundTrip trip = meter.plain().round_trip(1);
      time = Duration(trip.completed - trip.called).count();
    }
    return Duration(median(times));
  });
}

Duration step_error(const MeterState& meter) {
  const Duration step = meter.timer_step();
  return is_coarse(step) ? step : 0ns;
}

DeviceSample sample_device(Subject& subject, int calls) {
  calls = static_cast<int>(std::clamp<std::int64_t>(subject.calls_left(), 1, calls));
  const int at_once = subject.needs_preparing() ? 1 : calls;
  DeviceSample total{};
  for (int done = 0; done < calls; done += at_once) {
    const DeviceSample part = retaking([&] { return time_held_calls(subject, at_once); });
    total = {total.time + (part.time / calls), total.uncertainty + (part.uncertainty / calls),
             total.gaps, total.is_interrupted || part.is_interrupted,
             total.handover_error + (part.handover_error / calls)};
    total.gaps.add(part.gaps, 1.0 / calls);
  }
  return total;
}

void note_shared_gpu(Readings& readings) {
  readings.note("shared_gpu",
                "Another process used the GPU during this measurement, and its turns are part of "
                "these times.");
}

bool SharedGpuCheck::gate_is_interrupted() {
  try {
    // A sample can fit between two of another process's turns. This is longer than a turn.
    const std::vector<Stretch> stretches = hold(plain_subject(meter_), [&] {
      the_recorder().hold_stream(meter_.own_stream(), GateForm::kernel);
      std::this_thread::sleep_for(longer_than_a_turn);
    });
    return std::ranges::any_of(stretches, &Stretch::interrupted);
  } catch (const VoidSample&) {
    return false;
  } catch (const StayedVoid&) {
    return false;
  }
}

void SharedGpuCheck::look() {
  if (seen_ || !meter_.has_gates()) return;
  seen_ = probe_.look([&] { return meter_.plain().round_trip(1); },
                      [&] { return gate_is_interrupted(); });
}

void SharedGpuCheck::finish(Readings& readings) {
  if (meter_.has_gates() && (seen_ || gate_is_interrupted())) note_shared_gpu(readings);
}

}  // namespace launchbench
