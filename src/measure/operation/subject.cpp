#include "measure/operation/subject.hpp"

#include <algorithm>

namespace launchbench {

using namespace std::chrono_literals;

namespace {

constexpr Duration long_enough_to_stop = 200ms;

}  // namespace

Subject plain_subject(MeterState& meter) {
  Subject plain(meter, meter.plain());
  plain.streams = WorkStreams(meter.own_stream());
  return plain;
}

void Subject::prepare(int count) const {
  if (calls_left() < count) throw OutOfCalls{};  // NOLINT(bugprone-std-exception-baseclass)
  run_set_up();
  if (meter.settings().cold_l2) meter.empty_l2();
}

void Subject::run_set_up() const {
  if (!work.has_set_up()) return;
  work.set_up();
  WorkStreams(meter.stream()).poll(meter.stop());
  streams.poll(meter.stop());
}

void Subject::wait(int count) const {
  if (behaviour.complete * count > long_enough_to_stop) {
    streams.poll(meter.stop());
  } else {
    streams.wait();
  }
}

RoundTrip Subject::round_trip(int count) const {
  prepare(count);
  if (streams.others() == 0 && behaviour.complete * count <= long_enough_to_stop) {
    return work.round_trip(count);
  }
  RoundTrip trip = work.call(count);
  wait(count);
  trip.completed = Clock::now();
  return trip;
}

void Subject::call_until(std::int64_t total) const {
  while (work.calls_made() < total) {
    meter.stop().check();
    (void)round_trip();
  }
}

WorkStream Subject::stream_for_kernels() const {
  return (streams.has_kernels() ? streams : WorkStreams(meter.own_stream())).usable().front();
}

int Subject::batch() const {
  if (needs_preparing() || meter.settings().calls) return behaviour.cycle;
  const double by_host = 400us / std::max<Duration>(behaviour.call, 1us);
  const double by_device = 1ms / std::max<Duration>(behaviour.complete, 1us);
  const auto calls = static_cast<int>(std::clamp(std::min(by_host, by_device), 1.0, 64.0));
  return std::max(1, calls / behaviour.cycle) * behaviour.cycle;
}

std::array<Duration, 2> time_a_cycle(const Subject& subject) {
  std::array<Duration, 2> means{};
  const auto calls =
      static_cast<int>(std::clamp<std::int64_t>(subject.calls_left(), 1, subject.behaviour.cycle));
  for (int i = 0; i < calls; ++i) {
    const RoundTrip trip = subject.round_trip();
    means[0] += Duration(trip.returned - trip.called) / calls;
    means[1] += Duration(trip.completed - trip.called) / calls;
  }
  return means;
}

}  // namespace launchbench
