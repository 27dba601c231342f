#include "measure/operation/events.hpp"

#include <algorithm>
#include <ranges>

#include "core/errors.hpp"
#include "device/nvtx.hpp"
#include "measure/operation/gated.hpp"
#include "measure/sampling.hpp"

namespace launchbench {

using namespace std::chrono_literals;

namespace {

// Both are in the first stream. The others start after the first event, and end before the second.
class EventsAround {
 public:
  explicit EventsAround(std::vector<WorkStream> streams) : streams_(std::move(streams)) {
    const InContext inside(streams_.front().context);
    events_.resize(2);
  }

  void hold_streams(const WorkStream& with_kernels) const {
    for (const WorkStream& stream : streams_) {
      const InContext inside(stream.context);
      the_recorder().hold_stream(stream.handle,
                                 stream == with_kernels ? GateForm::kernel : GateForm::graph);
    }
  }
  void around(const std::function<void()>& calls) const {
    const WorkStream& first = streams_.front();
    record(events_[0]);
    for (const WorkStream& other : std::span(streams_).subspan(1)) await(other, events_[0]);
    calls();
    for (const WorkStream& other : std::span(streams_).subspan(1)) {
      await(first, other.record_event(cudaEventDisableTiming));
    }
    record(events_[1]);
  }
  [[nodiscard]] Duration elapsed() const { return time_between(events_[0], events_[1]); }
  [[nodiscard]] const std::vector<WorkStream>& streams() const { return streams_; }

 private:
  void record(cudaEvent_t event) const {
    const InContext inside(streams_.front().context);
    check(cudaEventRecord(event, streams_.front().handle), "the operation");
  }
  static void await(const WorkStream& stream, const Event& event) {
    const InContext inside(stream.context);
    LAUNCHBENCH_CHECK(cudaStreamWaitEvent(stream.handle, event, 0));
  }

  std::vector<WorkStream> streams_;
  std::vector<Event> events_;
};

std::optional<std::string> obstacle_to_events(const Subject& subject) {
  const Behaviour& behaviour = subject.behaviour;
  if (behaviour.queues_nothing()) return "there is no work to put between the two events";
  if (behaviour.waits_in_most_calls()) return "the operation would wait between the two events";
  if (behaviour.overflows()) return "the operation does not fit in the queue";
  if (subject.streams.are_short_lived()) return "the operation destroys the streams that it uses";
  return std::nullopt;
}

// Empty if the gates had to be opened in the middle, as for a host function or a long call.
std::optional<Duration> between_gated_events(const Subject& subject, const EventsAround& events,
                                             const std::function<void()>& call) {
  std::optional<Wanted> recorded;
  if (subject.behaviour.is_recorded) recorded.emplace(recorder::Feature::calls);
  const WorkStream with_kernels = subject.stream_for_kernels();
  const auto stretches = hold(subject, [&] {
    events.hold_streams(with_kernels);
    events.around(call);
  });
  if (recorded) subject.meter.recording().take();
  // Any further stream must only have passed events on.
  const auto further = stretches | std::views::drop(events.streams().size());
  const bool is_whole = std::ranges::none_of(stretches, &recorder::Stretch::follows_an_opening) &&
                        std::ranges::none_of(further, &recorder::Stretch::work);
  return is_whole ? std::optional(events.elapsed()) : std::nullopt;
}

// As many as the operation has, and the first is one that may have a kernel.
std::vector<WorkStream> streams_for_a_baseline(const Subject& subject) {
  std::vector<WorkStream> streams = subject.streams.usable();
  const WorkStream first = subject.stream_for_kernels();
  std::ranges::replace(streams, first, WorkStream(streams.front()));
  streams.front() = first;
  return streams;
}

void add_gated_sample(Readings& readings, Subject& subject, const EventsAround& events) {
  const double step = step_error(subject.meter).count();
  subject.prepare();
  const auto time = between_gated_events(subject, events, [&] { subject.work.call(1); });
  const EventsAround of_baseline(streams_for_a_baseline(subject));
  const Operation empty = plain_launch();
  const auto launch_empty = [&](const WorkStream& stream) {
    const InContext inside(stream.context);
    empty.submit(stream.handle);
  };
  const auto baseline =
      time ? between_gated_events(subject, of_baseline,
                                  [&] { launch_empty(of_baseline.streams().front()); })
           : std::nullopt;
  if (time && baseline) {
    readings.add("events_gated", Side::device, *time).uncertainty = step;
    readings.add("events_net", Side::device, *time - *baseline).uncertainty = 2 * step;
    return;
  }
  // The gates' own stamps read the same clock as events, and don't mind being opened.
  const Duration device = sample_device(subject, 1).time;
  const WorkStream stream = subject.stream_for_kernels();
  BoundOperation plain([&](cudaStream_t /*given*/) { launch_empty(stream); },
                       subject.meter.stream());
  Subject of_plain(subject.meter, plain);
  of_plain.streams = subject.streams;
  of_plain.behaviour.is_recorded = subject.behaviour.is_recorded;
  readings.add("events_net", Side::device, device - sample_device(of_plain, 1).time).uncertainty =
      2 * step;
}

}  // namespace

Readings time_events(Subject& subject, const Plan& plan, int least) {
  if (subject.streams.are_short_lived()) return {};
  const nvtx::Range range("events");
  const EventsAround events(subject.streams.usable());
  Readings readings = sample(
      subject.meter.config(), plan,
      [&](Readings& each) {
        for (int i = 0; i < subject.behaviour.cycle; ++i) {
          subject.prepare();
          events.around([&] { subject.work.call(1); });
          if (subject.behaviour.complete > 200ms) subject.wait();
          each.add("events", Side::both, events.elapsed());
        }
      },
      least);
  readings.metrics.front().uncertainty = step_error(subject.meter).count();
  // Seen under confidential computing. Such samples are kept, not clamped.
  if (std::ranges::min(readings.metrics.front().repetitions.front()) < 0) {
    readings.note("negative_events", "Some event times were negative, so don't trust events here.");
  }
  return readings;
}

Readings time_gated_events(Subject& subject, const Plan& plan, int least) {
  std::optional<std::string>& obstacle = subject.behaviour.findings.no_gated_events;
  if (!obstacle) obstacle = obstacle_to_events(subject);
  if (obstacle) return {};
  const nvtx::Range range("gated events");
  const EventsAround events(subject.streams.usable());
  try {
    return sample(
        subject.meter.config(), plan,
        [&](Readings& readings) {
          for (int i = 0; i < subject.behaviour.cycle; ++i)
            add_gated_sample(readings, subject, events);
        },
        least);
  } catch (const StayedVoid& cause) {
    obstacle = cause.what();
    return {};
  }
}

}  // namespace launchbench
